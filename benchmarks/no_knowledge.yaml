# For data sets that have nothing but ratings.
stereotypes:
  everybody: {triggers: [{when: always}]}
