package channel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"baton.example/baton/internal/expr"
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
		open:        openTencent,
		vet:         vetTencent,
	})
}

// tencentCodes is keyed by a whole code, or by its part before the dot.
var tencentCodes = map[string]verdict{
	"RequestLimitExceeded":                {wait: time.Second},
	"LimitExceeded":                       {wait: time.Minute, fix: "a sending limit is reached; the SMS console sets them"},
	"LimitExceeded.PhoneNumberCountLimit": {},
	"InternalError":                       {unknown: true},
	"AuthFailure":                         {fix: "check key_id and key_secret, and this server's clock"},
	"UnauthorizedOperation":               {fix: "check app_id, and that the key's user may send SMS"},

	"FailedOperation.InsufficientBalanceInSmsPackage":           {fix: "top up the account"},
	"FailedOperation.SignatureIncorrectOrUnapproved":            {fix: "check that sign_name is approved"},
	"FailedOperation.TemplateIncorrectOrUnapproved":             {fix: "check that the template is approved, and that params match it"},
	"InvalidParameterValue.IncorrectPhoneNumber":                {fix: "check the receiver's phone"},
	"InvalidParameterValue.ProhibitedUseUrlInTemplateParameter": {fix: "take links, such as ack_url, out of params"},
}

func openTencent(s settings) (sendFunc, error) {
	endpoint, err := url.Parse(s.base(tencentOrigin) + "/")
	if err != nil {
		return nil, errURL
	}
	return func(ctx context.Context, m *message) (string, error) {
		body := tencentBody(s, m)
		now, header := time.Now(), http.Header{"Content-Type": {jsonType}}
		header.Set("X-TC-Action", "SendSms")
		header.Set("X-TC-Version", "2021-01-11")
		header.Set("X-TC-Region", cmp.Or(s["region"], "ap-guangzhou"))
		header.Set("X-TC-Timestamp", strconv.FormatInt(now.Unix(), 10))
		header.Set("Authorization", signTencent(s["key_id"], s["key_secret"], "sms", endpoint, now, hashHex(body)))
		a, err := m.request(ctx, http.MethodPost, endpoint.String(), header, body)
		if err != nil {
			return "", err
		}
		return readTencent(a)
	}, nil
}

func vetTencent(m *message) error {
	given, ok := m.with["params"].([]any)
	if !ok && m.with["params"] != nil {
		return errors.New("params must be a list of the template's variables, in their order")
	}
	if i := slices.Index(given, nil); i >= 0 {
		return fmt.Errorf("params[%d] is null", i)
	}
	return nil
}

func tencentBody(s settings, m *message) []byte {
	given, _ := m.with["params"].([]any)
	params := make([]any, len(given))
	for i, value := range given {
		params[i] = text(value)
	}
	fields := object{"PhoneNumberSet": []any{m.address}, "SmsSdkAppId": s["app_id"], "TemplateId": text(m.with["template"]), "TemplateParamSet": params}
	if s["sign_name"] != "" {
		fields["SignName"] = s["sign_name"]
	}
	return expr.Encode(fields)
}

// readTencent looks for a refusal of the request, and then for one of the number.
func readTencent(a *answer) (string, error) {
	type status struct{ Code, Message, SerialNo string }
	reply := a.decode[struct {
		Response struct {
			Error         status
			SendStatusSet []status
		}
	}]()
	result := reply.Response.Error
	if result.Code == "" && len(reply.Response.SendStatusSet) == 1 {
		result = reply.Response.SendStatusSet[0]
	}
	v, known := tencentCodes[result.Code]
	if !known {
		family, _, _ := strings.Cut(result.Code, ".")
		v = tencentCodes[family]
	}
	return result.SerialNo, a.paid(a.judge("Tencent", "Ok", result.Code, result.Message, v))
}

func signTencent(id, secret, service string, endpoint *url.URL, now time.Time, bodyHash string) string {
	hash, names := canonicalPost(endpoint.EscapedPath(), "", map[string]string{"content-type": jsonType, "host": endpoint.Host}, bodyHash)
	scope := now.UTC().Format(time.DateOnly) + "/" + service + "/tc3_request"
	key := []byte("TC3" + secret)
	for part := range strings.SplitSeq(scope, "/") {
		key = mac(key, part)
	}
	signature := mac(key, fmt.Sprintf("TC3-HMAC-SHA256\n%d\n%s\n%s", now.Unix(), scope, hash))
	return fmt.Sprintf("TC3-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=%x", id, scope, names, signature)
}
