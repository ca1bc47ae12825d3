package ec2

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// keyPairs is the driver of key pairs.
//
// EC2 tells a generated private key once, in its reply. So a pair counts as made only
// when that key is in its parameter. One that a crash or a lost reply left without is
// not found, and so is used by nothing; it is cleared away like any helper, and made anew.
type keyPairs struct {
	*plain.Driver[types.KeyPairInfo]
	service    service
	parameters *ssm.Client
}

func (s service) keyPair() resource.Type {
	d := &keyPairs{service: s, parameters: ssm.NewFromConfig(s.cloud.Config)}
	l := listing[types.KeyPairInfo]{s.listKeyPairs, "key-pair-id", func(k types.KeyPairInfo) *string { return k.KeyPairId }}
	d.Driver = tagged(s, l, plain.Type[types.KeyPairInfo]{
		Schema: resource.Schema{
			Name: "AWS::EC2::KeyPair",
			Doc:  "An SSH key. Unless PublicKeyMaterial is given, AWS generates one, and the private key is kept in the SSM parameter /ec2/keypair/ID.",
			Properties: slices.Concat(
				plain.Required(plain.Text("KeyName")), plain.Text("PublicKeyMaterial"), plain.TagsProperty("Tags"),
				plain.Default("rsa", plain.OneOf("KeyType", "rsa", "ed25519")), plain.Default("pem", plain.OneOf("KeyFormat", "pem", "ppk")),
			),
			Attributes: plain.Attributes("KeyPairId", "KeyFingerprint"),
			Reference:  func(inputs, _ value.Value) value.Value { return inputs.Get("KeyName") },
			Claims:     plain.Unique("key pair", "KeyName"),
			HoldsData:  generatesKey,
		},
		Create: d.create,
		Describe: func(_ resource.Object, k types.KeyPairInfo) map[string]any {
			return map[string]any{"KeyPairId": k.KeyPairId, "KeyFingerprint": k.KeyFingerprint}
		},
		Found: foundOnKeyPair, Identify: l.idOr("key-", "key-name"),
		Delete: func(ctx context.Context, e plain.Edit[types.KeyPairInfo]) error {
			return api.Err(s.DeleteKeyPair(ctx, &ec2.DeleteKeyPairInput{KeyName: e.Current.KeyName}))
		},
	})
	return d
}

func generatesKey(inputs value.Value) bool { return api.IsAbsent(inputs.Get("PublicKeyMaterial")) }

func keyParameter(id string) *string { return new("/ec2/keypair/" + id) }

func (d *keyPairs) create(ctx context.Context, obj resource.Object) (string, error) {
	s, tags := d.service, tagsFor(obj, types.ResourceTypeKeyPair)
	if !generatesKey(obj.Inputs) {
		request := &ec2.ImportKeyPairInput{PublicKeyMaterial: []byte(obj.Inputs.Get("PublicKeyMaterial").Str()), TagSpecifications: tags}
		out, err := api.Send(ctx, s.ImportKeyPair, request, api.Pick(obj.Inputs, "KeyName"))
		if err != nil {
			return "", err
		}
		return aws.ToString(out.KeyPairId), nil
	}
	out, err := api.Send(ctx, s.CreateKeyPair, &ec2.CreateKeyPairInput{TagSpecifications: tags}, api.Pick(obj.Inputs, "KeyName", "KeyType", "KeyFormat"))
	if err != nil {
		return "", err
	}
	id := aws.ToString(out.KeyPairId)
	err = s.cloud.Repeat(ctx, func() error {
		return api.Err(d.parameters.PutParameter(ctx, &ssm.PutParameterInput{Name: keyParameter(id), Value: out.KeyMaterial, Type: "SecureString", Overwrite: new(true)}))
	})
	if err != nil {
		return "", fmt.Errorf("store its private key: %w", err)
	}
	return id, nil
}

// Find implements resource.Driver.
func (d *keyPairs) Find(ctx context.Context, obj resource.Object) (string, error) {
	id, err := d.Driver.Find(ctx, obj)
	if id == "" || !generatesKey(obj.Inputs) {
		return id, err
	}
	if _, err := d.parameters.GetParameter(ctx, &ssm.GetParameterInput{Name: keyParameter(id)}); err != nil {
		return "", api.IgnoringNotFound(err)
	}
	return id, nil
}

// Delete implements resource.Driver. The parameter goes first, while the pair still tells its name.
func (d *keyPairs) Delete(ctx context.Context, obj resource.Object) (err error) {
	if !generatesKey(obj.Inputs) {
		return d.Driver.Delete(ctx, obj)
	}
	if obj.ID == "" {
		if obj.ID, err = d.findUnfinished(ctx, obj); obj.ID == "" {
			return err
		}
	}
	failure := d.service.cloud.Repeat(ctx, func() error {
		return api.IgnoringNotFound(api.Err(d.parameters.DeleteParameter(ctx, &ssm.DeleteParameterInput{Name: keyParameter(obj.ID)})))
	})
	if failure != nil {
		return failure
	}
	return d.Driver.Delete(ctx, obj)
}

// findUnfinished finds the pair of a create that was given up, which may have been only just now.
func (d *keyPairs) findUnfinished(ctx context.Context, obj resource.Object) (id string, err error) {
	err = d.service.outwaitLag(ctx, "an unfinished key pair to show", func() (bool, error) {
		id, err = d.Driver.Find(ctx, obj)
		return id != "" || time.Since(obj.CreatedAt) > 2*d.service.cloud.Lag, err
	})
	return id, err
}
