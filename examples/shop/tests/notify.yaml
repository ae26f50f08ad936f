# The clock starts at noon in Shanghai.
kind: test
name: a reminder falls back to the inbox
mocks:
  - {channel: sms, fail: no balance}
steps:
  - {notify: ORDER_TIMEOUT, to: {id: u, phone: 138 0000 0000}, data: {orderId: 1}}
  - {notify: ORDER_TIMEOUT, to: {id: u, phone: 138 0000 0000}, data: {orderId: 1}}
  - expect:
      calls: {channel: sms, with: {template: SMS_0001, to: {phone: "+8613800000000"}}}
      messages: {to: u, channel: inbox, body: 订单 1 即将关闭，请及时付款。, count: 1}
      settled: true
---
kind: test
name: a reminder held for the night ends with the payment
mocks:
  - {step: reserve}
  - {step: tell_warehouse}
steps:
  - advance: 11h
  - send: order.created
    data: {orderId: 1, amount: 100, userId: u, userLevel: 1, lines: [{sku: a, count: 2}]}
  - {notify: ORDER_TIMEOUT, to: {id: u, phone: 138 0000 0000}, data: {orderId: 1}}
  - {send: order.paid, data: {orderId: 1, amount: 100}}
  - advance: 12h
  - expect:
      messages: {count: 0}
      settled: true
---
kind: test
name: devices that stay offline are gathered
mocks:
  - {step: still_offline, with: {url: .../devices/2}, body: {online: true}}
  - {step: still_offline, body: {online: false}}
steps:
  - {notify: DEVICE_OFFLINE, to: duty-risk, data: {deviceId: 0}}
  - {notify: DEVICE_OFFLINE, to: duty-risk, data: {deviceId: 1}}
  - {notify: DEVICE_OFFLINE, to: duty-risk, data: {deviceId: 2}}
  - {notify: DEVICE_OFFLINE, to: duty-risk, data: {deviceId: 3}}
  - advance: 10m
  - expect:
      messages:
        - {body: 设备 0 已离线。}
        - {body: "设备 1 已离线。\n设备 3 已离线。"}
        - {count: 2}
      settled: true
