//go:build lab

package aws

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"anneal/test/awslab"
)

var _ = depart("AWS::EC2::KeyPair.Tags", "EC2 tags a key pair in place, and a new key would lock users out")

var _ = register(withEC2Tags(scenario{
	typ: "AWS::EC2::KeyPair",
	stages: []stage{
		{properties: `KeyName: anneal-test`, check: keyPairIs("rsa", true)},
		{properties: `KeyName: anneal-test, KeyType: ed25519`, replaces: true, check: keyPairIs("ed25519", true)},
		{properties: `KeyName: anneal-given, PublicKeyMaterial: "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAILauHr74FEgBKL11APSjp3Sz8ybLg1xUfhHl6115UdqS"`, replaces: true, check: keyPairIs("ed25519", false)},
	},
}))

func keyPairIs(keyType string, generated bool) func(*world) {
	return func(w *world) {
		w.Helper()
		id := w.object("It").ID
		pairs := must(client(w, ec2.NewFromConfig).DescribeKeyPairs(w.ctx, &ec2.DescribeKeyPairsInput{KeyNames: []string{w.ref("It")}}))(w)
		w.expect(pairs, "KeyPairs.KeyType", keyType)
		w.expect(pairs, "KeyPairs.KeyPairId", id)
		want := []string{"KeyPairId " + id}
		if generated {
			want = append(want, "Name /ec2/keypair/"+id)
			stored := must(client(w, ssm.NewFromConfig).GetParameter(w.ctx, &ssm.GetParameterInput{Name: new("/ec2/keypair/" + id), WithDecryption: new(true)}))(w).Parameter
			if stored.Type != "SecureString" || !strings.Contains(*stored.Value, "PRIVATE KEY") {
				w.Errorf("the parameter is a %s, and should be a secure one with a private key", stored.Type)
			}
		}
		if got := w.Holdings(w.T); !slices.Equal(got, want) {
			w.Errorf("the account holds %q, want %q", got, want)
		}
	}
}

var generatedKeyPair = stackOf(`It: {Type: AWS::EC2::KeyPair, Properties: {KeyName: anneal-test}}`)

func TestAKeyPairThatLostItsPrivateKeyIsMadeAgain(t *testing.T) {
	w := newWorld(t)
	interrupt := func() {
		ctx, kill := context.WithCancel(w.ctx)
		defer kill()
		w.wire.Inject(func(call awslab.Call, forward func() (*http.Response, error)) (*http.Response, error) {
			if call.Operation == "CreateKeyPair" {
				kill()
			}
			return forward()
		})
		defer w.wire.Inject()
		if _, err := w.engine.Up(ctx, w.request(generatedKeyPair)); err == nil || len(w.Holdings(t)) != 1 {
			t.Fatalf("the run gave %v, and left %q; want a key pair alone", err, w.Holdings(t))
		}
	}
	interrupt()
	w.up(generatedKeyPair)
	keyPairIs("rsa", true)(w)
	w.down()

	interrupt()
	w.down()
}

func TestAStrangersKeyPairIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	c := client(w, ec2.NewFromConfig)
	foreign := must(c.CreateKeyPair(w.ctx, &ec2.CreateKeyPairInput{KeyName: new("anneal-test")}))(w)
	failsWith(w, w.try(generatedKeyPair), "InvalidKeyPair.Duplicate")
	w.expect(must(c.DescribeKeyPairs(w.ctx, &ec2.DescribeKeyPairsInput{KeyNames: []string{"anneal-test"}}))(w), "KeyPairs.KeyPairId", *foreign.KeyPairId)
	must(c.DeleteKeyPair(w.ctx, &ec2.DeleteKeyPairInput{KeyName: foreign.KeyName}))(w)
	w.down()
}
