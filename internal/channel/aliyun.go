package channel

import (
	"time"
)

const aliyunOrigin = "https://dysmsapi.aliyuncs.com"

func init() {
	register(&Provider{
		Type: "aliyun-sms",
		Settings: []Field{
			{Name: "key_id", Doc: "The AccessKey ID.", Required: true},
			{Name: "key_secret", Doc: "The AccessKey secret.", Required: true, Secret: true},
			{Name: "sign_name", Doc: "The approved signature that begins each message.", Required: true},
			urlField,
		},
		Overrides: []Field{
			{Name: "template", Doc: "The code of an approved template.", Required: true},
			{Name: "params", Doc: "The template's variables, as an object."},
		},
		Traits:      always(Traits{Address: "phone", Pace: 10 * time.Millisecond}),
		Destination: "url",
		Origins:     []string{aliyunOrigin},
		//open: openAliyun,
	})
}
