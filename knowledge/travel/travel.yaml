# Illustrative and model-written: these stereotypes show the format, and rest on no survey.
# The trips are invented. The travellers and their ratings are synthetic: make_history.py writes them.
version: 1
name: travel
description: Suggests a holiday to somebody who has just walked in. Its trips and ratings are synthetic.

data:
  items: trips.csv
  users: travellers.csv
  ratings: ratings.csv

attributes:
  age: {type: number, min: 0, max: 120, years_since: birth_year, ask: "How old are you?"}
  gender: {type: choice, values: [female, male, other], sensitive: true, ask: "What is your gender?"}
  job: {type: text, ask: "What do you do?"}
  company:
    type: choice
    values: [alone, partner, friends, family]
    aliases: {alone: [solo], partner: [couple, spouse]}
    ask: Who is coming along?
  has_children: {type: boolean, ask: "Do you have children at home?"}
  hobbies:
    type: set
    values: [hiking, climbing, skiing, diving, opera, museums, cooking, wine, yoga, photography, dancing]
    ask: What do you enjoy?
  fitness:
    type: choice
    values: [limited, average, athletic]
    sensitive: true
    ask: How fit are you?
  teetotal: {type: boolean, sensitive: true, ask: "Do you avoid alcohol?"}
  max_price: {type: number, min: 0, ask: "What is the most you would spend per person, in euros?"}
  dream_regions: {type: set, likes: region, description: Parts of the world that the person longs to see.}
  booked_spa: {type: event}
  booked_far: {type: event}
  booked_cruise: {type: event}

lists:
  professional_jobs: [IT consultant, lawyer, doctor, engineer, architect, accountant, manager]
  executive_jobs: [executive, director, CEO, banker]
  creative_jobs: [artist, writer, musician, designer, photographer]
  teaching_jobs: [teacher, professor, librarian]

facets:
  activity:
    values: [beach, culture, food, hiking, nightlife, snow, water sports, wellness, wildlife, theme parks]
    weight: 3
  distance: {values: [short, long]}
  price:
    bands: {low: [0, 700], medium: [700, 1800], high: [1800, null]}
    exclusive: true
    weight: 2
  pace: {values: [restful, active, strenuous], exclusive: true}
  lodging:
    values: [hostel, camping, apartment, hotel, resort, ship]
    aliases: {camping: [tent, hut], hotel: [inn, lodge]}
  drinks: {values: [alcohol, soft], weight: 0.5}
  region: {values: from_data, weight: 2}

require:
  - item.price <= max_price

# The ratings are few and synthetic, so the beliefs lead until the person has told some likes.
sources:
  - {when: peers > 0 and likes < 3, stereotypes: 0.5}

stereotypes:
  # The generic ones: low priority, mild ratings.
  traveller:
    description: Anybody who wants to get away.
    ratings: {activity: {food: 0.2}}
  adult:
    description: Is of age.
    is_a: [traveller]
    contradicts: [minor]
    triggers: [{when: age >= 18}]
    ratings: {drinks: {alcohol: 0.2}}
  man:
    description: Tends to book farther trips.
    triggers: [{when: gender == "male", probability: 0.5}]
    ratings: {distance: {long: 0.8}}

  # Stage of life
  minor:
    description: Is under 18.
    priority: 20
    triggers: [{when: age < 18}]
    ratings:
      activity: {theme parks: 0.7, beach: 0.6}
      price: {low: 0.6}
      drinks: {soft: 0.8}
    forbids: {drinks: [alcohol], activity: [nightlife]}
    locked: true
  teenager:
    description: Has outgrown the roller coasters, or says so.
    is_a: [minor]
    triggers: [{when: 13 <= age < 18, probability: 0.9}]
    ratings: {activity: {theme parks: 0.3, water sports: 0.6}}
  student:
    description: Has time, but little money.
    priority: 6
    contradicts: [professional]
    triggers:
      - when: job == "student"
      - {when: 18 <= age <= 23 and not (job in professional_jobs or job in executive_jobs), probability: 0.5}
    ratings:
      price: {low: 0.9, high: -0.8}
      lodging: {hostel: 0.6, apartment: 0.3}
      activity: {nightlife: 0.5}
  backpacker:
    description: A student who sets off alone, for long and far.
    is_a: [student]
    triggers: [{when: fits(student) and company == "alone" and age >= 18, probability: 0.7}]
    ratings:
      distance: {long: 0.7}
      lodging: {hostel: 0.9, camping: 0.5}
      region: {Asia: 0.4}
  retiree:
    description: Travels off season, and in comfort.
    is_a: [adult]
    priority: 8
    triggers:
      - when: job == "retired"
      - {when: age >= 66, probability: 0.8}
    ratings:
      pace: {restful: 0.6}
      activity: {culture: 0.5, nightlife: -0.7}
      lodging: {hotel: 0.5, hostel: -0.6}
  active_retiree:
    description: Finally has time for the long paths.
    is_a: [retiree]
    triggers: [{when: fits(retiree) and fitness == "athletic", probability: 0.9}]
    ratings: {pace: {active: 0.8}, activity: {hiking: 0.6}}

  # Work
  professional:
    description: Works in a skilled, salaried job.
    is_a: [adult]
    priority: 7
    triggers:
      - when: 20 < age < 60 and job in professional_jobs
        probability: 0.8
    ratings:
      distance: {long: 0.7}
      price: {high: 0.6, medium: 0.4}
      lodging: {hotel: 0.5}
  executive:
    description: Short of time, not of money.
    is_a: [professional]
    triggers: [{when: job in executive_jobs, probability: 0.9}]
    ratings:
      price: {high: 0.9}
      lodging: {resort: 0.6, hostel: -0.9}
      activity: {wellness: 0.4}
  creative:
    description: Looks for material.
    priority: 3
    triggers: [{when: job in creative_jobs, probability: 0.7}]
    ratings: {activity: {culture: 0.7}, lodging: {apartment: 0.5, resort: -0.4}}
  educator:
    description: Has long summers, and reads the guidebook.
    priority: 4
    triggers: [{when: job in teaching_jobs, probability: 0.7}]
    ratings: {activity: {culture: 0.6}, price: {medium: 0.6}}

  # Company
  parent:
    description: Plans around the children.
    priority: 12
    contradicts: [party_goer]
    triggers:
      - {when: has_children and company == "family", probability: 0.95}
      - {when: has_children, probability: 0.5}
    ratings:
      activity: {beach: 0.7, theme parks: 0.6, nightlife: -0.8}
      distance: {short: 0.6, long: -0.4}
      lodging: {apartment: 0.5, resort: 0.5}
  young_parent:
    description: Has small children, and a mortgage.
    is_a: [parent]
    triggers: [{when: fits(parent) and age < 35, probability: 0.8}]
    ratings: {price: {low: 0.6, medium: 0.6}, pace: {restful: 0.6}}
  couple:
    description: Travels as two.
    priority: 2
    triggers: [{when: company == "partner", probability: 0.8}]
    ratings: {activity: {food: 0.5, wellness: 0.3}, lodging: {hotel: 0.4}}
  party_goer:
    description: Travels with friends, and comes back tired.
    is_a: [adult]
    priority: 5
    triggers:
      - {when: company == "friends" and 18 <= age < 32, probability: 0.7}
      - {when: '"dancing" in hobbies and age >= 18', probability: 0.5}
    ratings: {activity: {nightlife: 0.9, beach: 0.5}, drinks: {alcohol: 0.6}}

  # Interests
  outdoor_type:
    description: Would rather be outside.
    priority: 9
    ratings: {pace: {active: 0.6}, activity: {wildlife: 0.3}}
  hiker:
    description: Walks for pleasure.
    is_a: [outdoor_type]
    triggers: [{when: '"hiking" in hobbies', probability: 0.9}]
    ratings: {activity: {hiking: 0.9}, lodging: {camping: 0.4}}
  mountaineer:
    description: Wants a summit.
    is_a: [hiker]
    triggers:
      - {when: '"climbing" in hobbies', probability: 0.8}
      - {when: fits(hiker) and fitness == "athletic", probability: 0.6}
    ratings: {pace: {strenuous: 0.9}, activity: {snow: 0.3}}
  skier:
    description: Follows the snow.
    is_a: [outdoor_type]
    triggers: [{when: '"skiing" in hobbies', probability: 0.9}]
    ratings: {activity: {snow: 0.9, wildlife: 0}}
  diver:
    description: Judges a place from under the water.
    is_a: [outdoor_type]
    triggers: [{when: '"diving" in hobbies', probability: 0.9}]
    ratings: {activity: {water sports: 0.9, beach: 0.4}}
  photographer:
    description: Gets up for the light.
    triggers: [{when: '"photography" in hobbies or job == "photographer"', probability: 0.7}]
    ratings: {activity: {wildlife: 0.8}, region: {Africa: 0.4}}
  culture_lover:
    description: Books the tickets before the flight.
    triggers:
      - {when: '"opera" in hobbies', probability: 0.9}
      - {when: '"museums" in hobbies', probability: 0.8}
    ratings: {activity: {culture: 0.9}, region: {Europe: 0.3}}
  gourmet:
    description: Plans the day around dinner.
    is_a: [traveller]
    triggers: [{when: '"cooking" in hobbies or "wine" in hobbies', probability: 0.8}]
    ratings: {activity: {food: 0.9}}
  wine_lover:
    description: Knows the vineyards by name.
    is_a: [gourmet, adult]
    triggers: [{when: '"wine" in hobbies and age >= 18', probability: 0.9}]
    ratings: {drinks: {alcohol: 0.9}}

  # What they have booked before
  spa_regular:
    description: Comes to be looked after.
    priority: 10
    triggers:
      - {when: booked_spa >= 2, probability: 0.9}
      - {when: '"yoga" in hobbies', probability: 0.6}
    ratings: {activity: {wellness: 0.9}, pace: {restful: 0.7}}
  globetrotter:
    description: Has seen what is near.
    priority: 13
    triggers: [{when: booked_far >= 3, probability: 0.9}]
    ratings: {distance: {long: 0.9, short: -0.5}}
    locked: [distance]
  cruiser:
    description: Likes to unpack once.
    triggers: [{when: booked_cruise >= 1, probability: 0.7}]
    ratings: {lodging: {ship: 0.9}}

  # Needs. With known(…), the ban waits for an answer instead of holding until one comes.
  abstainer:
    description: Does not drink.
    priority: 15
    contradicts: [wine_lover]
    triggers: [{when: known(teetotal) and teetotal}]
    ratings: {drinks: {soft: 0.7}}
    forbids: {drinks: [alcohol]}
  gentle_walker:
    description: Needs short distances and few stairs.
    priority: 16
    contradicts: [mountaineer]
    triggers: [{when: known(fitness) and fitness == "limited"}]
    ratings: {pace: {restful: 0.9}, activity: {hiking: -0.7}}
    forbids: {pace: [strenuous]}
