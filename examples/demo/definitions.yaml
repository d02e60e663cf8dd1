# The hub of a grocery chain that does not exist. Each ${…} comes from the environment.
users:
  - {name: erp, password: "${ERP_PASSWORD}"}
  - {name: wms, password: "${WMS_PASSWORD}"}
  - {name: shop-0401, password: "${SHOP_0401_PASSWORD}"}
  - {name: shop-0402, password: "${SHOP_0402_PASSWORD}"}
  - {name: shop-0405, password: "${SHOP_0405_PASSWORD}"}
  - {name: shop-0409, password: "${SHOP_0409_PASSWORD}"}
  - {name: shop-0411, password: "${SHOP_0411_PASSWORD}"}
  - {name: shop-0414, password: "${SHOP_0414_PASSWORD}"}
  - {name: shop-0417, password: "${SHOP_0417_PASSWORD}"}
  - {name: shop-0420, password: "${SHOP_0420_PASSWORD}"}
  - {name: shop-0423, password: "${SHOP_0423_PASSWORD}"}
  - {name: shop-0426, password: "${SHOP_0426_PASSWORD}"}
  - {name: shop-0431, password: "${SHOP_0431_PASSWORD}"}
  - {name: shop-0438, password: "${SHOP_0438_PASSWORD}"}

retry-policies:
  - name: patient
    stages:
      - {attempts: 10, every: 2s}
      - {every: 1m, for: 24h}

error-codes:
  - code: SHOP-0042
    text: {en: The item is not in the shop's catalogue, ru: Товара нет в справочнике магазина}
    retry: false

groups:
  - {name: shops, description: Все магазины сети, members: ["adr:shop:*"]}
  - name: middle-urals
    description: Средний Урал
    members: ["adr:shop:0401", "adr:shop:0402", "adr:shop:0405", "adr:shop:0423"]
  - name: south-urals
    description: Южный Урал
    members: ["adr:shop:0414", "adr:shop:0417", "adr:shop:0431", "adr:shop:0438"]
  - {name: kama, description: Прикамье, members: ["adr:shop:0409", "adr:shop:0411"]}
  - {name: trans-urals, description: Зауралье, members: ["adr:shop:0420", "adr:shop:0426"]}

systems:
  # It is in the hub's own network, so the hub polls it and pushes to it with no adapter.
  - address: adr:erp:main
    description: Центральная база
    user: erp
    may-command: true
    retry: patient
    publication:
      url: "${ERP_URL}"
      auth: {basic: {user: Обмен, password: "${PUBLICATION_PASSWORD}"}}

  # How the rest are connected is said in their adapters' files. To the hub they are all alike.
  - {address: "adr:wms:main", user: wms, description: Распределительный центр}
  - {address: "adr:shop:0401", user: shop-0401, description: "Екатеринбург, Луговая, 12"}
  - {address: "adr:shop:0402", user: shop-0402, description: "Екатеринбург, Заводская, 47"}
  - {address: "adr:shop:0405", user: shop-0405, description: "Екатеринбург, Озёрная, 3"}
  - {address: "adr:shop:0409", user: shop-0409, description: "Пермь, Речная, 28"}
  - {address: "adr:shop:0411", user: shop-0411, description: "Пермь, Садовая, 105"}
  - {address: "adr:shop:0414", user: shop-0414, description: "Челябинск, Школьная, 9"}
  - {address: "adr:shop:0417", user: shop-0417, description: "Челябинск, Парковая, 61"}
  - {address: "adr:shop:0420", user: shop-0420, description: "Тюмень, Полевая, 14"}
  - {address: "adr:shop:0423", user: shop-0423, description: "Серов, Вокзальная, 2"}
  - {address: "adr:shop:0426", user: shop-0426, description: "Курган, Сосновая, 33"}
  - {address: "adr:shop:0431", user: shop-0431, description: "Уфа, Новая, 76"}
  - {address: "adr:shop:0438", user: shop-0438, description: "Миасс, Горная, 5"}

routes:
  - name: prices
    description: Цены по группам товаров, из CSV в JSON
    when: {source: "adr:erp:main", data-type: prices}
    to: ["group:shops"]
    steps:
      - map:
          from: csv
          separator: ";"
          decimal: ","
          decimal-columns: [Цена]
          fields:
            sku: Артикул
            name: Наименование
            price: {path: Цена, type: number, required: true}

  - name: receipts
    description: "Чеки: в центральную базу как есть, на склад строками продаж"
    when: {source: "group:shops", data-type: receipt}
    to:
      - adr:erp:main
      - address: adr:wms:main
        steps:
          - convert:
              from: xml
              to: csv
              lists: [Чек/Строка]
              rows: Чек/Строка
              columns: [../@Магазин, Артикул, Количество]

  - name: stock
    description: Остатки склада
    when: {source: "adr:wms:main", data-type: stock}
    to: ["adr:erp:main", "group:shops"]
    steps:
      - convert: {from: csv, to: json}

  - name: images
    description: Ссылки на фотографии товаров
    when: {source: "adr:erp:main", data-type: item-image}
    to: ["group:shops"]

buckets:
  - name: images
    description: Фотографии товаров
    writers: ["adr:erp:main"]
    readers: ["group:shops"]
    notify: ["group:shops"]
    keep-days: 29
