"""A small shop in two languages. Every name that visitors must not see has "zz" in it."""

import textwrap

KNOWLEDGE = """
name: zz_bakery
label: {en: The bakery, de: Die Bäckerei}
data: {items: goods.csv}
attributes:
  zz_age: {type: number, min: 0, max: 120, ask: {en: "How old are you?", de: "Wie alt sind Sie?"}}
  zz_allergies:
    type: set
    sensitive: true
    ask: {en: "Any allergies?", de: "Haben Sie Allergien?"}
    labels: {nuts: {en: Nuts, de: Nüsse}}
  zz_budget: {type: number, min: 0, ask: {en: "What may it cost?", de: "Was darf es kosten?"}}
  zz_vegan: {type: boolean, ask: "Are you vegan?"}
  zz_tier: {type: choice, values: [zz_gold, zz_lead]}
  season: {type: choice, values: [winter, summer], context: true}
facets:
  zz_kind: {values: [cake, bread], labels: {cake: {en: Cake, de: Kuchen}}}
  zz_price: {bands: {zz_cheap: [0, 5], zz_dear: [5, null]}}
  zz_allergens: {values: [nuts, egg], labels: {egg: {en: Egg, de: Ei}}}
  zz_spirit: {values: [rum, without], labels: {rum: Rum}}
require:
  - not (item.zz_allergens overlaps zz_allergies)
  - item.zz_price <= zz_budget
  - item.zz_season == "all" or item.zz_season == season
stereotypes:
  zz_minor:
    description: zz
    triggers: [{when: zz_age < 18}]
    forbids: {zz_spirit: [rum]}
  zz_sweet:
    label: {en: Sweet tooth, de: Naschkatze}
    contradicts: [zz_plain]
    triggers: [{when: zz_age >= 18}]
    ratings: {zz_kind: {cake: 0.9}, zz_price: {zz_dear: 0.5}}
  zz_plain:
    label: {en: Plain eater, de: Genügsam}
    triggers: [{when: zz_age >= 60}]
    ratings: {zz_kind: {bread: 0.9}}
  zz_one: {triggers: [{when: zz_age == 40}], contradicts: [zz_other]}
  zz_other: {triggers: [{when: zz_age == 40}, {when: zz_tier == zz_gold}]}
  zz_strict:
    triggers: [{when: known(zz_vegan) and zz_vegan}]
    forbids: {zz_allergens: [egg]}
"""
GOODS = """
id,name,name_de,zz_kind,zz_price,zz_allergens,zz_spirit,zz_season,Image URL,link
zz1,Rum baba,Rumkuchen,cake,6,egg,rum,all,/ask/icon.svg,/ask?baba
zz2,Nut cake,Nusskuchen,cake,4,nuts,without,all,javascript:alert(1),javascript:alert(1)
zz3,<img src=x onerror=alert(1)> loaf,,bread,3,none,without,all,//elsewhere.example/a.png,www.example.org/loaf
zz4,Stollen,,cake,2000,none,without,winter,,
zz5,Mystery bun,,bread,2,,without,all,,
"""
LOAF = "<img src=x onerror=alert(1)> loaf"


def bakery(write):
    write("goods.csv", GOODS.lstrip())
    return write("bakery.yaml", textwrap.dedent(KNOWLEDGE))
