package channel

func init() {
	register(&Provider{
		Type: "webhook",
		Settings: []Field{
			{Name: "url", Doc: "Where to post.", Required: true},
			{Name: "secret", Doc: "The Standard Webhooks signing secret: whsec_ and then base64.", Secret: true},
		},
		Traits:      always(Traits{Deduplicates: true}),
		Destination: "url",
		//open: openWebhook,
	})
}
