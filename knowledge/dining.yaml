# Illustrative and model-written: these stereotypes were not fitted to any ratings.
#
# It is written for the files of "Restaurant & consumer data" (UCI 232, CC BY 4.0, by Rafael Ponce
# Medellín and Juan Gabriel González Serna), which are not part of Grundy. Point it at them with --data:
#
#   grundy consult dining --data FOLDER --user U1001
version: 1
name: dining
description: Suggests a restaurant near the diner.

data:
  users:
    file: userprofile.csv
    optional: true
    join: [{file: usercuisine.csv, rename: {Rcuisine: cuisines}}]
  items:
    file: geoplaces2.csv
    optional: true
    rename: {placeID: item, alcohol: drinks, smoking_area: smoking, Rambience: mood, other_services: extras}
    join: [{file: chefmozcuisine.csv, rename: {placeID: item, Rcuisine: cuisine}}]
  ratings:
    file: rating_final.csv
    optional: true

attributes:
  age: {type: number, min: 0, max: 120, years_since: birth_year, ask: "How old are you?"}
  latitude: {type: number, min: -90, max: 90, ask: "At what latitude are you?"}
  longitude: {type: number, min: -180, max: 180, ask: "At what longitude are you?"}
  cuisines: {type: set, likes: cuisine, ask: "Which cuisines do you like?"}
  smoker: {type: boolean, ask: "Do you smoke?"}
  drink_level: {type: choice, values: [abstemious, casual drinker, social drinker], ask: "Do you drink?"}
  dress_preference:
    type: choice
    values: [informal, formal, elegant, no preference]
    ask: How do you like to dress for dinner?
  ambience: {type: choice, values: [family, friends, solitary], ask: "With whom do you eat out?"}
  hijos:
    type: choice
    values: [independent, dependent, kids]
    ask: Are you independent, dependent on your family, or do you have kids?
  interest:
    type: choice
    values: [variety, technology, retro, eco-friendly, none]
    ask: What interests you most?
  personality:
    type: choice
    values: [thrifty-protector, hunter-ostentatious, hard-worker, conformist]
    ask: Which is most like you?
  religion: {type: choice, values: [none, Catholic, Christian, Mormon, Jewish], sensitive: true, ask: "What is your religion?"}
  activity: {type: choice, values: [student, professional, working-class, unemployed], ask: "What do you do?"}
  budget: {type: choice, values: [low, medium, high], ask: "What is your budget?"}

facets:
  cuisine: {values: from_data, weight: 4}
  price: {values: [low, medium, high], exclusive: true, weight: 2}
  drinks:
    values: [alcohol, soft]
    aliases: {alcohol: [Full_Bar, Wine-Beer, Wine_Beer], soft: [No_Alcohol_Served]}
  smoking:
    values: [smoke-free, smoking area, permitted]
    aliases: {smoke-free: [none, not permitted, not_permitted], smoking area: [section, only at bar, only_at_bar]}
  dress_code: {values: [informal, casual, formal], exclusive: true, weight: 0.5}
  mood: {values: [familiar, quiet], exclusive: true, weight: 0.5}
  extras: {values: [none, Internet, variety], weight: 0.5}

require:
  - km(item.latitude, item.longitude, latitude, longitude) < 30

stereotypes:
  diner:
    description: Anybody who eats out in Mexico.
    triggers: [{when: always}]
    ratings: {cuisine: {Mexican: 0.3}}

  minor:
    description: Is under 18.
    priority: 10
    triggers: [{when: age < 18}]
    ratings: {cuisine: {Fast_Food: 0.5, Pizzeria: 0.5}}
    forbids: {drinks: [alcohol]}

  # What they say about their budget outranks what their occupation suggests.
  saver:
    description: Watches the bill.
    priority: 6
    triggers: [{when: budget == "low", probability: 0.9}]
    ratings: {price: {low: 0.9, high: -0.8}}
  moderate_spender:
    description: Pays a fair price.
    priority: 6
    triggers: [{when: budget == "medium", probability: 0.8}]
    ratings: {price: {medium: 0.8, low: 0.4}}
  big_spender:
    description: Dines to be seen.
    priority: 7
    triggers:
      - {when: budget == "high", probability: 0.9}
      - {when: personality == "hunter-ostentatious" and budget == "medium", probability: 0.5}
    ratings: {price: {high: 0.8, medium: 0.4}, cuisine: {International: 0.4, Contemporary: 0.4}}

  student:
    description: Eats between lectures.
    priority: 1
    triggers: [{when: activity == "student", probability: 0.9}]
    ratings: {price: {low: 0.6}, cuisine: {Cafeteria: 0.4, Burgers: 0.3, Pizzeria: 0.3}}
  wired_student:
    description: Brings a laptop.
    is_a: [student]
    triggers: [{when: fits(student) and interest == "technology", probability: 0.8}]
    ratings: {extras: {Internet: 0.8}, cuisine: {Cafeteria: 0.7}}
  professional:
    description: Has a salary, and business lunches.
    priority: 2
    triggers: [{when: activity == "professional", probability: 0.9}]
    ratings: {price: {medium: 0.5, high: 0.5}, mood: {quiet: 0.4}, cuisine: {International: 0.4, Seafood: 0.3}}

  drinker:
    description: Likes a glass with the meal.
    priority: 3
    triggers: [{when: drink_level != "abstemious", probability: 0.7}]
    ratings: {drinks: {alcohol: 0.5}}
  social_drinker:
    description: Goes out for the company.
    is_a: [drinker]
    triggers: [{when: drink_level == "social drinker" and ambience == "friends", probability: 0.9}]
    ratings: {drinks: {alcohol: 0.9}, cuisine: {Bar: 0.6, Bar_Pub_Brewery: 0.6}}
  abstainer:
    description: Does not drink, and has no use for a bar.
    priority: 4
    contradicts: [drinker]
    triggers:
      - {when: drink_level == "abstemious", probability: 0.9}
      - {when: religion == "Mormon" and drink_level != "social drinker", probability: 0.7}
    ratings: {drinks: {soft: 0.5}, cuisine: {Bar: -0.6, Bar_Pub_Brewery: -0.6}}

  smoker:
    description: Wants somewhere to smoke.
    priority: 3
    triggers: [{when: smoker, probability: 0.9}]
    ratings: {smoking: {permitted: 0.7, smoking area: 0.6}}
  non_smoker:
    description: Wants clean air.
    priority: 3
    triggers: [{when: not smoker, probability: 0.8}]
    ratings: {smoking: {smoke-free: 0.5, permitted: -0.6}}

  family_diner:
    description: Brings the family.
    priority: 5
    triggers:
      - {when: ambience == "family", probability: 0.8}
      - {when: hijos == "kids", probability: 0.7}
    ratings: {mood: {familiar: 0.7}, cuisine: {Family: 0.6}, smoking: {permitted: -0.5}}
  lone_diner:
    description: Brings a book.
    priority: 4
    triggers: [{when: ambience == "solitary", probability: 0.8}]
    ratings: {mood: {quiet: 0.7}}

  dresser:
    description: Dresses up for dinner.
    triggers: [{when: 'dress_preference in ["formal", "elegant"]', probability: 0.7}]
    ratings: {dress_code: {formal: 0.7, casual: 0.5}}
  casual_dresser:
    description: Comes as they are.
    triggers: [{when: dress_preference == "informal", probability: 0.8}]
    ratings: {dress_code: {informal: 0.6, formal: -0.6}}
  explorer:
    description: Orders what they have not tried.
    is_a: [diner]
    triggers: [{when: interest == "variety", probability: 0.6}]
    ratings: {cuisine: {Mexican: 0.1, Japanese: 0.5, Chinese: 0.4, Italian: 0.4}, extras: {variety: 0.5}}

tests:
  - name: A stated budget outranks the occupation
    profile: {age: 22, activity: student, budget: high}
    expect:
      stereotypes: [student, big_spender]
      beliefs: {price: {high: 0.72, low: 0}}
  - name: A favourite cuisine counts in full
    profile: {age: 30, cuisines: [Japanese]}
    expect:
      beliefs: {cuisine: {Japanese: 1}}
  - name: An abstainer is not sent to a bar
    profile: {age: 30, drink_level: abstemious}
    expect:
      absent: [drinker]
      beliefs: {cuisine: {Bar: {below: 0}}}
  - name: No alcohol for a minor
    profile: {age: 16, drink_level: social drinker}
    expect:
      forbidden: {drinks: [alcohol]}
