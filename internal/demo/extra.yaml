# A customer complains, and gets a coupon. A large one needs a person's yes.
kind: flow
name: goodwill-coupon
key: payload.orderId
on:
  - event: order.complaint
steps:
  - id: approval
    if: payload.coupon > 50
    approve:
      title: Give a coupon of ${payload.coupon} for order ${payload.orderId}?
    timeout: 1d
    on_error: end
  - id: give
    do: http
    with:
      url: ${vars.shop}/coupons
      body:
        orderId: ${payload.orderId}
        amount: ${payload.coupon}
