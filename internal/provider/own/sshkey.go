package own

import (
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"strings"

	"golang.org/x/crypto/ssh"

	"anneal/internal/resource"
	"anneal/internal/value"
)

type sshKey struct{}

var sshKeySchema = resource.Schema{
	Name: "Anneal::SSHKey",
	Doc:  "An Ed25519 key for a user or a host, made once.",
	Attributes: []resource.Attribute{
		{Name: "public_key", Doc: "As in authorized_keys."},
		{Name: "private_key", Doc: "In OpenSSH's format. It is secret."},
	},
}

func (sshKey) Schema() *resource.Schema { return &sshKeySchema }

func (sshKey) Attributes(obj resource.Object, _ resource.Place) value.Value {
	return value.Null.With("public_key", obj.Private.Get("public_key")).With("private_key", obj.Private.Get("private_key").AsSecret())
}

func (sshKey) Prepare(context.Context, resource.Object) (value.Value, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return value.Null, err
	}
	authorized, err := ssh.NewPublicKey(public)
	if err != nil {
		return value.Null, err
	}
	block, err := ssh.MarshalPrivateKey(private, "")
	if err != nil {
		return value.Null, err
	}
	return value.Null.
		With("public_key", value.String(strings.TrimSpace(string(ssh.MarshalAuthorizedKey(authorized))))).
		With("private_key", value.String(string(pem.EncodeToMemory(block))).AsSecret()), nil
}
