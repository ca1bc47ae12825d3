package cloudformation

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"anneal/internal/provider/aws/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// custom is a resource that a Lambda function carries out. Its id is anneal's own,
// since the handler's comes late, can change and need not be unique.
type custom struct {
	cloud  *api.Cloud
	lambda *lambda.Client
	box    *mailbox
}

// What is kept among the attributes besides the handler's data, under names that no GetAtt can spell.
const (
	physicalID  = "(physical id)"
	lastRequest = "(request)"
)

// What Private holds while an update is unfinished.
const (
	updateFrom = "from"
	updateTo   = "to"
)

var customSchema = resource.Schema{
	Name: "AWS::CloudFormation::CustomResource", Aliases: []string{"Custom::*"},
	Doc:  "Whatever a Lambda function makes. It takes any other properties, and its attributes are the Data of the function's answer.",
	Open: true, Remembers: true, AnyAttribute: true, Dependent: true,
	Properties: []resource.Property{
		// To make a second and delete the first would undo a handler that works on one fixed thing.
		{Name: "ServiceToken", Doc: "The function's ARN.", Type: resource.String, Required: true, OnChange: resource.Update, Check: isFunction},
		{
			Name: "ServiceTimeout", Doc: "Seconds to wait for an answer. A handler that answers after it has returned needs this.",
			Type: resource.Integer, OnChange: resource.Update, Check: resource.Between(1, 3600),
		},
	},
	Reference: func(_, attributes value.Value) value.Value { return attributes.Get(physicalID) },
}

func isFunction(token value.Value) error {
	switch name, _ := arn.Parse(token.Str()); name.Service {
	case "lambda":
		return nil
	case "sns":
		return errors.New("a custom resource behind an SNS topic is not supported; name a Lambda function")
	default:
		return errors.New("it must be the ARN of a Lambda function")
	}
}

func (*custom) Schema() *resource.Schema { return &customSchema }

// Vet implements resource.Vetter.
func (c *custom) Vet(ctx context.Context, _ value.Value) ([]resource.Problem, error) {
	if missing, err := c.box.lacksBucket(ctx); !missing {
		return nil, err
	}
	return []resource.Problem{{
		Message: fmt.Sprintf("the response bucket %s does not exist", c.cloud.ResponseBucket),
		Hint:    "correct --response-bucket or ANNEAL_RESPONSE_BUCKET, or leave both out to have anneal make one",
	}}, nil
}

// Adopt implements resource.Adopter.
func (*custom) Adopt(_ context.Context, obj resource.Object, _ resource.Legacy) (resource.Object, error) {
	return obj, errors.New("a custom resource cannot be imported, since only its handler's answer to a create tells its attributes")
}

// Create sends nothing. The request goes in Finish, which can tell whether it was sent before.
func (*custom) Create(_ context.Context, obj resource.Object) (string, error) { return obj.Name, nil }

func (*custom) Find(context.Context, resource.Object) (string, error) { return "", nil }

func (*custom) Read(_ context.Context, objs []resource.Object) (map[string]resource.Observation, error) {
	seen := map[string]resource.Observation{}
	for _, obj := range objs {
		seen[obj.ID] = resource.Observation{Attributes: obj.Private.Get(resource.Remembered)}
	}
	return seen, nil
}

func (c *custom) Finish(ctx context.Context, obj resource.Object) (value.Value, error) {
	r := newRequest(obj, "Create", "")
	reply, err := c.ask(ctx, r)
	if err != nil {
		return value.Null, err
	}
	if reply.failure() != nil {
		// As CloudFormation does, let the handler clear up after itself before any other attempt.
		if c.undoCreate(ctx, obj, reply.PhysicalResourceID) == nil {
			_ = c.box.discard(ctx, r) // if it stays, the delete is only sent once more
		}
	}
	return reply.attributes(r), reply.failure()
}

// Reserve keeps what an update tries, so that undoing it can tell the handler what to undo.
func (*custom) Reserve(_ context.Context, obj resource.Object, change resource.Change) (value.Value, error) {
	tried := obj.Private.Get(updateTo)
	if value.Equal(tried, obj.Inputs) {
		return obj.Private, nil
	}
	return obj.Private.With(updateFrom, cmp.Or(tried, change.Before)).With(updateTo, obj.Inputs), nil
}

func (c *custom) Update(ctx context.Context, obj resource.Object, _ resource.Change) (value.Value, error) {
	last, from := obj.Private.Get(resource.Remembered), obj.Private.Get(updateFrom)
	r := newRequest(obj, "Update", last.Get(lastRequest).Str()+value.PythonJSON(value.List(from, obj.Inputs), true))
	r.physicalID, r.before = last.Get(physicalID).Str(), from
	reply, err := c.ask(ctx, r)
	if err != nil {
		return value.Null, err
	}
	return reply.attributes(r), reply.failure()
}

func (c *custom) Delete(ctx context.Context, obj resource.Object) error {
	if obj.ID == "" {
		return nil
	}
	id := obj.Private.Get(resource.Remembered).Get(physicalID)
	if obj.Inputs.HasUnknown() || id.IsUnknown() {
		return errors.New("its handler must be sent properties that are sealed in the state; put the state's key file back, or set ANNEAL_KEY_FILE")
	}
	if !id.IsNull() {
		return c.delete(ctx, obj, id.Str())
	}

	create := newRequest(obj, "Create", "")
	reply, asked, err := c.pending(ctx, create)
	switch {
	case err != nil || !asked:
		return err
	case reply == nil:
		return c.undoCreate(ctx, obj, "")
	case reply.failure() != nil:
		return c.undoCreate(ctx, obj, reply.PhysicalResourceID)
	default:
		return c.delete(ctx, obj, reply.PhysicalResourceID)
	}
}

func (c *custom) delete(ctx context.Context, obj resource.Object, id string) error {
	r := newRequest(obj, "Delete", id)
	r.physicalID = id
	reply, err := c.ask(ctx, r)
	if errors.Is(err, errNoFunction) { // no later run could do better
		resource.Remark(ctx, fmt.Sprintf("its function is gone, so whatever that made as %s was not removed", id))
		return nil
	} else if err != nil {
		return err
	}
	return reply.failure()
}

// undoCreate follows a create that did not succeed. A handler that cannot create
// often cannot delete either, and that must not keep the stack from going.
func (c *custom) undoCreate(ctx context.Context, obj resource.Object, id string) error {
	id = cmp.Or(id, obj.Name)
	err := c.delete(ctx, obj, id)
	if _, ours := errors.AsType[handlerError](err); ours {
		resource.Remark(ctx, fmt.Sprintf("it was never made, and may have left something behind: %v", err))
		return nil
	} else if err != nil {
		return err
	}
	r := newRequest(obj, "Delete", id)
	return c.box.discard(ctx, r) // another attempt may need another delete
}

// request is one thing asked of a handler.
type request struct {
	resource.Object
	kind       string
	id         string // the same each time that the same thing is asked
	physicalID string
	before     value.Value
}

func newRequest(obj resource.Object, kind, particulars string) request {
	sum := sha256.Sum256([]byte(string(obj.Marker) + obj.ID + kind + particulars))
	return request{Object: obj, kind: kind, id: fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])}
}
