package channel

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"baton.example/baton/internal/expr"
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
		open:        openAliyun,
		vet:         vetAliyun,
	})
}

var aliyunCodes = map[string]verdict{
	"isp.SYSTEM_ERROR":                {retry: true},
	"isv.BUSINESS_LIMIT_CONTROL":      {wait: time.Minute, fix: "this number has had as many messages as a minute, hour or day allows"},
	"isp.RAM_PERMISSION_DENY":         {fix: "grant the key's user the right to send SMS"},
	"isv.AMOUNT_NOT_ENOUGH":           {fix: "top up the account"},
	"isv.MOBILE_NUMBER_ILLEGAL":       {fix: "check the receiver's phone"},
	"isv.SMS_SIGNATURE_ILLEGAL":       {fix: "check that sign_name is approved"},
	"isv.SMS_TEMPLATE_ILLEGAL":        {fix: "check that the template is approved"},
	"isv.TEMPLATE_MISSING_PARAMETERS": {fix: "give every variable of the template in params"},
	"InvalidAccessKeyId.NotFound":     {fix: "check key_id"},
	"SignatureDoesNotMatch":           {fix: "check key_secret"},
}

func openAliyun(s settings) (sendFunc, error) {
	endpoint, err := url.Parse(s.base(aliyunOrigin) + "/")
	if err != nil {
		return nil, errURL
	}
	return func(ctx context.Context, m *message) (string, error) {
		query := aliyunQuery(s, m)
		signed := map[string]string{
			"host": endpoint.Host, "x-acs-action": "SendSms", "x-acs-version": "2017-05-25", "x-acs-content-sha256": hashHex(nil),
			"x-acs-date": time.Now().UTC().Format(time.RFC3339), "x-acs-signature-nonce": rand.Text(),
		}
		header := http.Header{"Accept": {"application/json"}}
		header.Set("Authorization", signAliyun(s["key_id"], s["key_secret"], endpoint.EscapedPath(), query, signed))
		for name, value := range signed {
			header.Set(name, value)
		}
		a, err := m.request(ctx, http.MethodPost, endpoint.String()+"?"+query, header, nil)
		if err != nil {
			return "", err
		}
		reply := a.decode[struct{ Code, Message, BizID string }]()
		v := aliyunCodes[reply.Code]
		if strings.HasPrefix(reply.Code, "Throttling") {
			v.wait = 10 * time.Second
		}
		return reply.BizID, a.paid(a.judge("Aliyun", "OK", reply.Code, reply.Message, v))
	}, nil
}

func vetAliyun(m *message) error {
	fields, ok := m.with["params"].(object)
	if !ok && m.with["params"] != nil {
		return errors.New("params must be an object of the template's variables")
	}
	for name, value := range fields {
		if value == nil {
			return fmt.Errorf("params.%s is null", name)
		}
	}
	return nil
}

func aliyunQuery(s settings, m *message) string {
	query := url.Values{
		"PhoneNumbers": {strings.TrimPrefix(m.address, "+")}, "SignName": {s["sign_name"]},
		"TemplateCode": {text(m.with["template"])}, "OutId": {m.key},
	}
	if fields, given := m.with["params"].(object); given {
		params := object{}
		for name, value := range fields {
			params[name] = text(value)
		}
		query.Set("TemplateParam", string(expr.Encode(params)))
	}
	return strings.ReplaceAll(query.Encode(), "+", "%20")
}

func signAliyun(id, secret, path, query string, headers map[string]string) string {
	hash, names := canonicalPost(path, query, headers, headers["x-acs-content-sha256"])
	return fmt.Sprintf("ACS3-HMAC-SHA256 Credential=%s,SignedHeaders=%s,Signature=%x", id, names, mac([]byte(secret), "ACS3-HMAC-SHA256\n"+hash))
}
