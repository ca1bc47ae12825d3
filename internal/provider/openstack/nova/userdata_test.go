package nova

import (
	"bytes"
	"encoding/base64"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"slices"
	"testing"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/value"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func sent(format, text string) []byte {
	return must(base64.StdEncoding.DecodeString(userData(value.Of(api.Fields{"user_data_format": format, "user_data": text})).Str()))
}

func TestUserDataArrivesByteForByte(t *testing.T) {
	if got := sent("HEAT_CFNTOOLS", ""); len(got) > 0 {
		t.Errorf("no user data is sent as %q", got)
	}
	for _, text := range []string{"#!/bin/sh\necho hello\n", "no final newline", "grüße\r\n", wrapForCloudInit("a wrapper within")} {
		if got := string(sent("RAW", text)); got != text {
			t.Errorf("RAW sends %q as %q", text, got)
		}
		message := must(mail.ReadMessage(bytes.NewReader(sent("HEAT_CFNTOOLS", text))))
		_, parameters, _ := mime.ParseMediaType(message.Header.Get("Content-Type"))
		parts := multipart.NewReader(message.Body, parameters["boundary"])
		var bodies []string
		for part, err := parts.NextPart(); err == nil; part, err = parts.NextPart() {
			var body io.Reader = part
			if part.Header.Get("Content-Transfer-Encoding") == "base64" {
				body = base64.NewDecoder(base64.StdEncoding, part)
			}
			bodies = append(bodies, string(must(io.ReadAll(body))))
		}
		if !slices.Equal(bodies, []string{storeHandler, text, runStored}) {
			t.Errorf("%q arrives as %q", text, bodies)
		}
	}
}
