package channel

import (
	"errors"
	"net"
	"net/mail"
	"strconv"
	"strings"
)

func checkMailHost(host string) error {
	if host == "" || strings.ContainsAny(host, ":/@?# ") && net.ParseIP(host) == nil {
		return errors.New("host must be only a name, such as smtp.example.com; the port has its own setting")
	}
	return nil
}

func checkMailPort(text string) error {
	if port, err := strconv.ParseUint(text, 10, 16); err != nil || port == 0 {
		return errors.New("port must be a number from 1 to 65535")
	}
	return nil
}

func checkMailTLS(mode string) error {
	if smtpPorts[strings.ToLower(mode)] == "" {
		return errors.New("tls must be starttls, implicit or none")
	}
	return nil
}

func checkSender(from string) error {
	_, err := parseSender(from)
	return err
}

// parseSender also takes a name that a header would need in quotes, unless it may hide a second address.
func parseSender(from string) (*mail.Address, error) {
	if sender, err := mail.ParseAddress(from); err == nil {
		return sender, nil
	}
	name, rest, _ := strings.Cut(from, "<")
	sender, err := mail.ParseAddress("<" + rest)
	if err != nil || strings.ContainsAny(name, "@\r\n") {
		return nil, errors.New("from must be one address, such as Shop <noreply@example.com>")
	}
	sender.Name = strings.TrimSpace(name)
	return sender, nil
}
