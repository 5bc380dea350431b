tests:
  - name: Charlie travels far, on two counts
    profile: {age: 27, gender: male, job: IT consultant}
    expect:
      stereotypes: [man, professional]
      beliefs: {distance: {long: 0.736}}  # the union of 0.5 × 0.8 and 0.8 × 0.7
  - name: A minor is offered no alcohol
    profile: {age: 15}
    expect:
      stereotypes: [minor, teenager]
      beliefs: {activity: {theme parks: 0.27}}
      forbidden: {drinks: [alcohol], activity: [nightlife]}
      not_offered: [bordeaux-wine, ibiza-clubs]
  - name: Nor is somebody whose age is unknown
    profile: {job: lawyer}
    expect:
      absent: [professional]
      forbidden: {drinks: [alcohol]}
  - name: A backpacker sleeps cheaply, far away
    profile: {age: 21, job: student, company: alone}
    expect:
      stereotypes: [student, backpacker]
      beliefs: {lodging: {hostel: 0.63}, price: {low: 0.9, high: {below: 0}}}
      allowed: {drinks: [alcohol]}
  - name: The children come before the party
    profile: {age: 29, has_children: true, company: friends}
    expect:
      stereotypes: [parent, young_parent]
      absent: [party_goer]
      beliefs: {activity: {nightlife: {below: 0}}}
  - name: A fit retiree does not want to rest
    profile: {age: 70, fitness: athletic}
    expect:
      stereotypes: [retiree, active_retiree]
      beliefs: {pace: {active: 0.72, restful: 0}}
  - name: A climber is sent up a mountain
    profile: {age: 34, hobbies: [hiking, climbing], fitness: athletic}
    expect:
      stereotypes: [outdoor_type, hiker, mountaineer]
      offered: [kilimanjaro]
  - name: Limited fitness rules the summit out
    profile: {age: 50, hobbies: [climbing], fitness: limited}
    expect:
      absent: [mountaineer]
      forbidden: {pace: [strenuous]}
  - name: Bookings speak for themselves
    profile: {age: 45, booked_spa: 2, booked_far: 3, booked_cruise: 1}
    expect:
      stereotypes: [spa_regular, globetrotter, cruiser]
  - name: The person has the last word
    profile: {age: 40, job: banker, prefers: {price: {low: 1}}}
    expect:
      stereotypes: [executive]
      beliefs: {price: {low: 1, high: 0}}
