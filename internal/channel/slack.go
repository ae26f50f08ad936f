package channel

import (
	"context"
	"regexp"
	"strconv"
	"strings"
	"time"

	"baton.example/baton/internal/expr"
)

func init() {
	register(&Provider{
		Type:        "slack",
		Settings:    []Field{{Name: "url", Doc: "The incoming webhook.", Required: true, Secret: true}},
		Traits:      always(Traits{Group: true, Pace: 1200 * time.Millisecond}), // 1 a second
		Destination: "url",
		open:        openSlack,
	})
}

var slackFixes = map[string]string{
	"no_service":          "the webhook is removed or its url is wrong",
	"invalid_token":       "copy the webhook's url again",
	"action_prohibited":   "an admin of the workspace has restricted posting",
	"channel_not_found":   "make a webhook for a channel that exists",
	"channel_is_archived": "restore the channel, or make a webhook for another",
}

var (
	slackEscape = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	slackCode   = regexp.MustCompile(`^[a-z_]{3,60}$`)
)

func openSlack(s settings) (sendFunc, error) {
	return func(ctx context.Context, m *message) (string, error) {
		// Escaping comes after the cut, which could otherwise split an entity.
		plain := fit(m.text(), m.link, func(text string) bool { return utf16Length(slackEscape(text)) <= 40_000 })
		a, err := m.postJSON(ctx, s["url"], expr.Encode(object{"text": slackEscape(plain), "mrkdwn": false, "unfurl_links": false, "unfurl_media": false}))
		if err != nil {
			return "", err
		}
		switch said := strings.TrimSpace(string(a.body)); {
		case a.ok() && said == "ok":
			return "", nil
		case slackCode.MatchString(said) && (!a.ok() || slackFixes[said] != ""):
			return "", a.refusal("Slack", strconv.Itoa(a.response.StatusCode), said, verdict{fix: slackFixes[said]})
		}
		return "", a.unexpected()
	}, nil
}
