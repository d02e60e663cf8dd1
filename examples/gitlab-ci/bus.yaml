users:
  - {name: shop, password: "${SHOP_PASSWORD}"}
systems:
  - {address: "adr:shop:0417", user: shop, groups: [shops]}
  - address: adr:pricing
    recipient: {program: {name: pricing}}
    sources: [{program: {name: pricing}}]
routes:
  - name: orders
    when: {source: "group:shops", data-type: order}
    to: ["adr:pricing"]
    steps:
      - validate:
          json-schema: {type: object, required: [item, quantity]}
  - name: quotes
    when: {source: "adr:pricing", data-type: quote}
    to: ["group:shops"]
