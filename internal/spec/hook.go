package spec

// Hook is a document of kind hook.
type Hook struct {
	Meta
	EventType Expr     `spec:"type,required" doc:"An expression over headers and body for the event's type."`
	ID        Expr     `spec:"id" doc:"An expression over headers and body for the event's id."`
	Payload   Expr     `spec:"payload" doc:"An expression over headers and body for the event's data. The default is body."`
	Token     Template `spec:"token" doc:"The token that the sender must give, as ${secrets.NAME}."`
	HMAC      *HMAC    `spec:"hmac" doc:"The signature that the sender must give."`
}

// HMAC says how a hook's sender signs the body.
type HMAC struct {
	Mapping
	Header Text     `spec:"header,required" doc:"The header that holds the signature."`
	Secret Template `spec:"secret,required" doc:"The signing key, as ${secrets.NAME}."`
}
