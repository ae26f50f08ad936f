package channel

func init() {
	register(&Provider{
		Type: "smtp",
		Settings: []Field{
			{Name: "host", Doc: "The mail server's name.", Required: true},
			{Name: "port", Doc: "By default 587, or 465 with tls: implicit, or 25 with tls: none."},
			{Name: "tls", Doc: "starttls, implicit or none. By default starttls, or implicit on port 465."},
			{Name: "from", Doc: "The sender, such as Shop <noreply@example.com>.", Required: true},
			{Name: "username", Doc: "The account to sign in to."},
			{Name: "password", Doc: "The account's password.", Secret: true},
		},
		Check:       func(given map[string]bool) error { return together(given, "username", "password") },
		Traits:      always(Traits{Address: "email"}),
		Destination: "host",
		//open: openSMTP,
	})
}
