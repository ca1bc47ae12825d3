package sandbox

import (
	"net/http"
	"strings"

	"golang.org/x/crypto/ssh"
)

var (
	keypairFields = fields{
		"name":       required(matching("key pair name", `[-_ a-zA-Z0-9.@]{1,255}`)),
		"public_key": optional(text(0, maxBody)),
		"type":       optional(oneOf("ssh", "x509")).since(2),
		"user_id":    optional(shortText).since(10),
	}
	keypairSummary = []string{"name", "public_key", "fingerprint", "type"}
)

func keypairID(r *request, name string) string { return r.account.userID + "/" + name }

func importKeypair(r *request) (reply, error) {
	given, err := r.parse("keypair", keypairFields, onCreate)
	if err != nil {
		return reply{}, err
	}
	name := given.text("name")
	switch {
	case r.microversion < 92 && strings.ContainsAny(name, ".@"):
		return reply{}, badRequest("An invalid 'name' value was provided. The name must be: Only letters, digits, spaces, '_' and '-'")
	case r.microversion >= 92 && !given.has("public_key"):
		return reply{}, novaMisfit(misfit{problem: missingField, parent: "keypair", field: "public_key"})
	case !given.has("public_key") || given["type"] == "x509":
		return reply{}, notSimulated("key pairs other than imported SSH keys")
	case given.has("user_id") && given["user_id"] != r.account.userID:
		return reply{}, novaPolicy("os-keypairs:create")
	}
	key, _, options, _, err := ssh.ParseAuthorizedKey([]byte(given.text("public_key")))
	if err != nil || len(options) > 0 {
		return reply{}, badRequest("Keypair data is invalid: failed to generate fingerprint")
	}
	if r.get(keypairs, keypairID(r, name)) != nil {
		return reply{}, conflict("Key pair '%s' already exists.", name)
	}
	serial := 1
	for _, other := range r.all(keypairs) {
		serial = max(serial, other.number("serial")+1)
	}
	keypair := r.put(keypairs, given.with(object{
		"id": keypairID(r, name), "serial": serial, "user_id": r.account.userID, "type": "ssh",
		"fingerprint": ssh.FingerprintLegacyMD5(key), "created_at": r.now.Format(novaTime),
	}))
	body := object{"keypair": showKeypair(r, keypair, "user_id")}
	if r.microversion < 2 {
		return replyOK(body)
	}
	return reply{http.StatusCreated, body}, nil
}

func showKeypair(r *request, keypair object, more ...string) object {
	shown := keypair.only(append(more, keypairSummary...)...)
	if r.microversion < 2 {
		delete(shown, "type")
	}
	return shown
}

func listKeypairs(r *request) (reply, error) {
	// A key pair's marker is its name.
	named := each(r.where(keypairs, "user_id", r.account.userID), func(k object) object { return k.with(object{"id": k["name"]}) })
	show := func(keypair object) object { return object{"keypair": showKeypair(r, keypair)} }
	if r.microversion < 35 {
		return replyOK(object{"keypairs": each(named, show)})
	}
	return r.novaList("keypairs", named, func(object) bool { return true }, show)
}

func findKeypair(r *request) (object, error) {
	name := r.http.PathValue("name")
	if keypair := r.get(keypairs, keypairID(r, name)); keypair != nil {
		return keypair, nil
	}
	return nil, notFound("Keypair %s not found for user %s", name, r.account.userID)
}

func getKeypair(r *request) (reply, error) {
	keypair, err := findKeypair(r)
	if err != nil {
		return reply{}, err
	}
	return replyOK(object{"keypair": showKeypair(r, keypair, "user_id", "created_at").with(object{
		"id": keypair["serial"], "deleted": false, "deleted_at": nil, "updated_at": nil,
	})})
}

func deleteKeypair(r *request) (reply, error) {
	keypair, err := findKeypair(r)
	if err != nil {
		return reply{}, err
	}
	r.drop(keypairs, keypair.id())
	if r.microversion < 2 {
		return reply{status: http.StatusAccepted}, nil
	}
	return reply{status: http.StatusNoContent}, nil
}
