# Illustrative and model-written: these stereotypes show the format, and rest on no survey.
# The German is model-translated.
# The trips are invented. The travellers and their ratings are synthetic: make_history.py writes them.
version: 1
name: travel
label: {en: Find your next holiday, de: Finden Sie Ihre nächste Reise}
description:
  en: A few questions lead to holidays that suit you. The trips and ratings are synthetic.
  de: Ein paar Fragen führen zu Reisen, die zu Ihnen passen. Reisen und Bewertungen sind erfunden.

data:
  items: trips.csv
  users: travellers.csv
  ratings: ratings.csv

attributes:
  age:
    type: number
    min: 0
    max: 120
    years_since: birth_year
    ask: {en: "How old are you?", de: "Wie alt sind Sie?"}
  gender:
    type: choice
    values: [female, male, other]
    sensitive: true
    ask: {en: "What is your gender?", de: "Welches Geschlecht haben Sie?"}
    labels:
      female: {en: Female, de: Weiblich}
      male: {en: Male, de: Männlich}
      other: {en: Other, de: Divers}
  job:
    type: text
    ask: {en: "What do you do?", de: "Was machen Sie beruflich?"}
    labels:
      student: {en: Student, de: Student}
      retired: {en: Retired, de: Im Ruhestand}
    aliases:
      student: [Studentin]
      retired: [Rentner, Rentnerin]
      IT consultant: [IT-Berater, IT-Beraterin]
      lawyer: [Anwalt, Anwältin]
      doctor: [Arzt, Ärztin]
      engineer: [Ingenieur, Ingenieurin]
      architect: [Architekt, Architektin]
      accountant: [Buchhalter, Buchhalterin]
      manager: [Managerin]
      director: [Geschäftsführer, Geschäftsführerin]
      artist: [Künstler, Künstlerin]
      writer: [Autor, Autorin]
      musician: [Musiker, Musikerin]
      designer: [Designerin]
      photographer: [Fotograf, Fotografin]
      teacher: [Lehrer, Lehrerin]
      professor: [Professorin]
      librarian: [Bibliothekar, Bibliothekarin]
  company:
    type: choice
    values: [alone, partner, friends, family]
    aliases: {alone: [solo], partner: [couple, spouse]}
    ask: {en: "Who is coming along?", de: "Wer reist mit?"}
    labels:
      alone: {en: Just me, de: Nur ich}
      partner: {en: My partner, de: Partner oder Partnerin}
      friends: {en: Friends, de: Freunde}
      family: {en: My family, de: Meine Familie}
  has_children:
    type: boolean
    ask: {en: "Do you have children at home?", de: "Leben Kinder bei Ihnen?"}
  hobbies:
    type: set
    values: [hiking, climbing, skiing, diving, opera, museums, cooking, wine, yoga, photography, dancing]
    ask: {en: "What do you enjoy?", de: "Was macht Ihnen Freude?"}
    labels:
      hiking: {en: Hiking, de: Wandern}
      climbing: {en: Climbing, de: Klettern}
      skiing: {en: Skiing, de: Skifahren}
      diving: {en: Diving, de: Tauchen}
      opera: {en: Opera, de: Oper}
      museums: {en: Museums, de: Museen}
      cooking: {en: Cooking, de: Kochen}
      wine: {en: Wine, de: Wein}
      yoga: {en: Yoga, de: Yoga}
      photography: {en: Photography, de: Fotografie}
      dancing: {en: Dancing, de: Tanzen}
  fitness:
    type: choice
    values: [limited, average, athletic]
    sensitive: true
    ask: {en: "How fit are you?", de: "Wie fit sind Sie?"}
    labels:
      limited: {en: I need to take it easy, de: Ich muss mich schonen}
      average: {en: About average, de: Durchschnittlich}
      athletic: {en: Very fit, de: Sehr sportlich}
  teetotal:
    type: boolean
    sensitive: true
    ask: {en: "Do you avoid alcohol?", de: "Verzichten Sie auf Alkohol?"}
  max_price:
    type: number
    min: 0
    ask:
      en: What is the most you would spend per person, in euros?
      de: Wie viel Euro möchten Sie pro Person höchstens ausgeben?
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
    labels:
      beach: {en: Beach, de: Strand}
      culture: {en: Culture, de: Kultur}
      food: {en: Good food, de: Gutes Essen}
      hiking: {en: Hiking, de: Wandern}
      nightlife: {en: Nightlife, de: Nachtleben}
      snow: {en: Snow, de: Schnee}
      water sports: {en: Water sports, de: Wassersport}
      wellness: {en: Wellness, de: Wellness}
      wildlife: {en: Wildlife, de: Tierwelt}
      theme parks: {en: Theme parks, de: Freizeitparks}
  distance:
    values: [short, long]
    labels:
      short: {en: Close to home, de: Kurze Anreise}
      long: {en: Far away, de: Fernreise}
  price:
    bands: {low: [0, 700], medium: [700, 1800], high: [1800, null]}
    exclusive: true
    weight: 2
    labels:
      low: {en: Low price, de: Kleiner Preis}
      medium: {en: Mid-range price, de: Mittlerer Preis}
      high: {en: Luxury, de: Luxus}
  pace:
    values: [restful, active, strenuous]
    exclusive: true
    labels:
      restful: {en: Restful days, de: Erholung}
      active: {en: Active days, de: Aktive Tage}
      strenuous: {en: Strenuous days, de: Anstrengende Tage}
  lodging:
    values: [hostel, camping, apartment, hotel, resort, ship]
    aliases: {camping: [tent, hut], hotel: [inn, lodge]}
    labels:
      hostel: {en: Hostel, de: Hostel}
      camping: {en: Camping, de: Camping}
      apartment: {en: Apartment, de: Ferienwohnung}
      hotel: {en: Hotel, de: Hotel}
      resort: {en: Resort, de: Resort}
      ship: {en: On a ship, de: Schiffsreise}
  drinks:
    values: [alcohol, soft]
    weight: 0.5
    labels:
      alcohol: {en: Alcohol, de: Alkohol}
      soft: {en: Alcohol-free, de: Alkoholfrei}
  region:
    values: from_data
    weight: 2
    labels:
      Africa: {en: Africa, de: Afrika}
      Americas: {en: The Americas, de: Amerika}
      Antarctica: {en: Antarctica, de: Antarktis}
      Asia: {en: Asia, de: Asien}
      Europe: {en: Europe, de: Europa}
      Oceania: {en: Oceania, de: Ozeanien}

require:
  - item.price <= max_price

# The ratings are few and synthetic, so the beliefs lead until the person has told some likes.
sources:
  - {when: peers > 0 and likes < 3, stereotypes: 0.5}

stereotypes:
  # The generic ones: low priority, mild ratings.
  traveller:
    description: {en: Anybody who wants to get away., de: Wer einfach weg möchte.}
    ratings: {activity: {food: 0.2}}
  adult:
    description: {en: Is of age., de: Ist volljährig.}
    is_a: [traveller]
    contradicts: [minor]
    triggers: [{when: age >= 18}]
    ratings: {drinks: {alcohol: 0.2}}
  man:
    description: {en: Tends to book farther trips., de: Bucht eher fernere Reisen.}
    triggers: [{when: gender == "male", probability: 0.5}]
    ratings: {distance: {long: 0.8}}

  # Stage of life
  minor:
    description: {en: Is under 18., de: Ist unter 18.}
    priority: 20
    triggers: [{when: age < 18}]
    ratings:
      activity: {theme parks: 0.7, beach: 0.6}
      price: {low: 0.6}
      drinks: {soft: 0.8}
    forbids: {drinks: [alcohol], activity: [nightlife]}
    locked: true
  teenager:
    description:
      en: Has outgrown the roller coasters, or says so.
      de: Ist den Achterbahnen entwachsen oder sagt es.
    is_a: [minor]
    triggers: [{when: 13 <= age < 18, probability: 0.9}]
    ratings: {activity: {theme parks: 0.3, water sports: 0.6}}
  student:
    label: {en: Students, de: Studierende}
    description: {en: "Has time, but little money.", de: "Hat Zeit, aber wenig Geld."}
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
    label: {en: Backpackers, de: Rucksackreisende}
    description:
      en: A student who sets off alone, for long and far.
      de: Studiert und zieht allein los, lange und weit.
    is_a: [student]
    triggers: [{when: fits(student) and company == "alone" and age >= 18, probability: 0.7}]
    ratings:
      distance: {long: 0.7}
      lodging: {hostel: 0.9, camping: 0.5}
      region: {Asia: 0.4}
  retiree:
    description: {en: "Travels off season, and in comfort.", de: Reist außerhalb der Saison und bequem.}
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
    description: {en: Finally has time for the long paths., de: Hat endlich Zeit für die langen Wege.}
    is_a: [retiree]
    triggers: [{when: fits(retiree) and fitness == "athletic", probability: 0.9}]
    ratings: {pace: {active: 0.8}, activity: {hiking: 0.6}}

  # Work
  professional:
    label: {en: Working people, de: Berufstätige}
    description: {en: "Works in a skilled, salaried job.", de: Arbeitet angestellt in einem Fachberuf.}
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
    description: {en: "Short of time, not of money.", de: "Hat wenig Zeit, aber genug Geld."}
    is_a: [professional]
    triggers: [{when: job in executive_jobs, probability: 0.9}]
    ratings:
      price: {high: 0.9}
      lodging: {resort: 0.6, hostel: -0.9}
      activity: {wellness: 0.4}
  creative:
    label: {en: Creative people, de: Kreative}
    description: {en: Looks for material., de: Sucht nach Stoff.}
    priority: 3
    triggers: [{when: job in creative_jobs, probability: 0.7}]
    ratings: {activity: {culture: 0.7}, lodging: {apartment: 0.5, resort: -0.4}}
  educator:
    label: {en: Teachers, de: Lehrkräfte}
    description:
      en: Has long summers, and reads the guidebook.
      de: Hat lange Sommer und liest den Reiseführer.
    priority: 4
    triggers: [{when: job in teaching_jobs, probability: 0.7}]
    ratings: {activity: {culture: 0.6}, price: {medium: 0.6}}

  # Company
  parent:
    label: {en: Parents, de: Eltern}
    description: {en: Plans around the children., de: Plant um die Kinder herum.}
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
    label: {en: Young families, de: Junge Familien}
    description: {en: "Has small children, and a mortgage.", de: Hat kleine Kinder und einen Kredit.}
    is_a: [parent]
    triggers: [{when: fits(parent) and age < 35, probability: 0.8}]
    ratings: {price: {low: 0.6, medium: 0.6}, pace: {restful: 0.6}}
  couple:
    label: {en: Couples, de: Paare}
    description: {en: Travels as two., de: Reist zu zweit.}
    priority: 2
    triggers: [{when: company == "partner", probability: 0.8}]
    ratings: {activity: {food: 0.5, wellness: 0.3}, lodging: {hotel: 0.4}}
  party_goer:
    label: {en: Night owls, de: Nachtschwärmer}
    description:
      en: Travels with friends, and comes back tired.
      de: Reist mit Freunden und kommt müde zurück.
    is_a: [adult]
    priority: 5
    triggers:
      - {when: company == "friends" and 18 <= age < 32, probability: 0.7}
      - {when: '"dancing" in hobbies and age >= 18', probability: 0.5}
    ratings: {activity: {nightlife: 0.9, beach: 0.5}, drinks: {alcohol: 0.6}}

  # Interests
  outdoor_type:
    label: {en: Outdoor people, de: Naturfreunde}
    description: {en: Would rather be outside., de: Wäre lieber draußen.}
    priority: 9
    ratings: {pace: {active: 0.6}, activity: {wildlife: 0.3}}
  hiker:
    label: {en: Hikers, de: Wanderfreunde}
    description: {en: Walks for pleasure., de: Wandert zum Vergnügen.}
    is_a: [outdoor_type]
    triggers: [{when: '"hiking" in hobbies', probability: 0.9}]
    ratings: {activity: {hiking: 0.9}, lodging: {camping: 0.4}}
  mountaineer:
    label: {en: Mountaineers, de: Bergsteiger}
    description: {en: Wants a summit., de: Will einen Gipfel.}
    is_a: [hiker]
    triggers:
      - {when: '"climbing" in hobbies', probability: 0.8}
      - {when: fits(hiker) and fitness == "athletic", probability: 0.6}
    ratings: {pace: {strenuous: 0.9}, activity: {snow: 0.3}}
  skier:
    label: {en: Skiers, de: Skifans}
    description: {en: Follows the snow., de: Folgt dem Schnee.}
    is_a: [outdoor_type]
    triggers: [{when: '"skiing" in hobbies', probability: 0.9}]
    ratings: {activity: {snow: 0.9, wildlife: 0}}
  diver:
    label: {en: Divers, de: Tauchfans}
    description: {en: Judges a place from under the water., de: Beurteilt einen Ort unter Wasser.}
    is_a: [outdoor_type]
    triggers: [{when: '"diving" in hobbies', probability: 0.9}]
    ratings: {activity: {water sports: 0.9, beach: 0.4}}
  photographer:
    label: {en: Photographers, de: Fotofans}
    description: {en: Gets up for the light., de: Steht für das Licht früh auf.}
    triggers: [{when: '"photography" in hobbies or job == "photographer"', probability: 0.7}]
    ratings: {activity: {wildlife: 0.8}, region: {Africa: 0.4}}
  culture_lover:
    label: {en: Culture lovers, de: Kulturfans}
    description: {en: Books the tickets before the flight., de: Bucht die Karten vor dem Flug.}
    triggers:
      - {when: '"opera" in hobbies', probability: 0.9}
      - {when: '"museums" in hobbies', probability: 0.8}
    ratings: {activity: {culture: 0.9}, region: {Europe: 0.3}}
  gourmet:
    label: {en: Food lovers, de: Genießer}
    description: {en: Plans the day around dinner., de: Plant den Tag um das Abendessen.}
    is_a: [traveller]
    triggers: [{when: '"cooking" in hobbies or "wine" in hobbies', probability: 0.8}]
    ratings: {activity: {food: 0.9}}
  wine_lover:
    label: {en: Wine lovers, de: Weinfreunde}
    description: {en: Knows the vineyards by name., de: Kennt die Weinberge beim Namen.}
    is_a: [gourmet, adult]
    triggers: [{when: '"wine" in hobbies and age >= 18', probability: 0.9}]
    ratings: {drinks: {alcohol: 0.9}}

  # What they have booked before
  spa_regular:
    label: {en: Spa lovers, de: Wellnessfans}
    description: {en: Comes to be looked after., de: "Kommt, um sich verwöhnen zu lassen."}
    priority: 10
    triggers:
      - {when: booked_spa >= 2, probability: 0.9}
      - {when: '"yoga" in hobbies', probability: 0.6}
    ratings: {activity: {wellness: 0.9}, pace: {restful: 0.7}}
  globetrotter:
    label: {en: Globetrotters, de: Weltenbummler}
    description: {en: Has seen what is near., de: Hat das Nahe schon gesehen.}
    priority: 13
    triggers: [{when: booked_far >= 3, probability: 0.9}]
    ratings: {distance: {long: 0.9, short: -0.5}}
    locked: [distance]
  cruiser:
    description: {en: Likes to unpack once., de: Packt gern nur einmal aus.}
    triggers: [{when: booked_cruise >= 1, probability: 0.7}]
    ratings: {lodging: {ship: 0.9}}

  # Needs. With known(…), the ban waits for an answer instead of holding until one comes.
  abstainer:
    description: {en: Does not drink., de: Trinkt keinen Alkohol.}
    priority: 15
    contradicts: [wine_lover]
    triggers: [{when: known(teetotal) and teetotal}]
    ratings: {drinks: {soft: 0.7}}
    forbids: {drinks: [alcohol]}
  gentle_walker:
    description: {en: Needs short distances and few stairs., de: Braucht kurze Wege und wenige Treppen.}
    priority: 16
    contradicts: [mountaineer]
    triggers: [{when: known(fitness) and fitness == "limited"}]
    ratings: {pace: {restful: 0.9}, activity: {hiking: -0.7}}
    forbids: {pace: [strenuous]}
