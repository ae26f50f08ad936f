package channel

import (
	"time"
)

const tencentOrigin = "https://sms.tencentcloudapi.com"

func init() {
	register(&Provider{
		Type: "tencent-sms",
		Settings: []Field{
			{Name: "key_id", Doc: "The SecretId.", Required: true},
			{Name: "key_secret", Doc: "The SecretKey.", Required: true, Secret: true},
			{Name: "app_id", Doc: "The SMS application's SdkAppId.", Required: true},
			{Name: "sign_name", Doc: "The approved signature, which messages to mainland China need."},
			{Name: "region", Doc: "By default ap-guangzhou."},
			urlField,
		},
		Overrides: []Field{
			{Name: "template", Doc: "The id of an approved template.", Required: true},
			{Name: "params", Doc: "The template's variables, as a list in their order."},
		},
		Traits:      always(Traits{Address: "phone", Pace: 10 * time.Millisecond}),
		Destination: "url",
		Origins:     []string{tencentOrigin},
		//open: openTencent,
	})
}
