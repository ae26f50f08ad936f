// Package examples holds the example definitions that the baton program carries.
package examples

import "embed"

// Files has the shop, which "baton demo" runs, and the starter directory of "baton init".
//
//go:embed shop/order.yaml shop/risk.yaml shop/notify.yaml starter
var Files embed.FS
