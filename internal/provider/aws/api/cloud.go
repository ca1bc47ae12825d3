// Package api is how anneal talks to AWS: it logs in, and gives every service
// client one way to pace requests, ride out failures and report errors.
//
// A call through a client made from Cloud.Config waits out throttling, objects
// that are not visible yet, and conflicts that pass. A read is repeated after any
// hiccup. A write never is: if its outcome is not known, the error is
// resource.ErrOutcomeUnknown, and the caller looks before it tries again.
package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"
)

const (
	usualLag     = 10 * time.Second
	replyTimeout = 90 * time.Second
)

// Cloud is one account and region. The zero Cloud serves for schemas alone.
type Cloud struct {
	Config             aws.Config
	Account, Partition string
	Identity           string // the ARN of whoever is logged in

	Options

	turns sync.Map // by service: a channel that bounds its requests in flight
}

// Options are what a user, or a test, may choose on top of the SDK's default chain.
type Options struct {
	Region, Profile string

	// ResponseBucket is where custom resources answer. With none, anneal makes one.
	ResponseBucket string

	// Lag is how long reads may trail a write. Every other patience is a multiple of it.
	Lag time.Duration

	HTTPClient aws.HTTPClient
}

// Connect finds credentials as the AWS CLI does, and learns whose they are.
func Connect(ctx context.Context, options Options) (*Cloud, error) {
	cfg, err := config.LoadDefaultConfig(ctx,
		config.WithRegion(options.Region), config.WithSharedConfigProfile(options.Profile), config.WithAppID("anneal"),
		// The SDK asks for 15 minutes, and the URL that a custom resource answers at dies with the session that signed it.
		config.WithAssumeRoleCredentialOptions(func(o *stscreds.AssumeRoleOptions) {
			o.Duration, o.Client = cmp.Or(o.Duration, time.Hour), atEndpoint(o.Client)
		}),
		config.WithWebIdentityRoleCredentialOptions(func(o *stscreds.WebIdentityRoleOptions) { o.Client = atEndpoint(o.Client) }),
		config.WithLogger(logging.Nop{}), config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(replyTimeout)))
	if err != nil {
		return nil, fmt.Errorf("read the AWS configuration: %w", err)
	}
	if cfg.Region == "" {
		return nil, errors.New("no AWS region is set; give --region, or set AWS_REGION or a profile's region")
	}
	if _, err := cfg.Credentials.Retrieve(ctx); err != nil {
		return nil, fmt.Errorf("found no AWS credentials; set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY: %w", err)
	}

	options.Region, options.Lag = cfg.Region, cmp.Or(options.Lag, usualLag)
	cloud := &Cloud{Options: options}
	if options.HTTPClient != nil {
		cfg.HTTPClient = options.HTTPClient
	}
	cfg.Retryer, cfg.RetryMaxAttempts = func() aws.Retryer { return aws.NopRetryer{} }, 0
	cfg.APIOptions = append(cfg.APIOptions, cloud.persist)
	cloud.Config = cfg

	caller, err := sts.NewFromConfig(cfg).GetCallerIdentity(ctx, nil)
	if err != nil {
		return nil, fmt.Errorf("log in to AWS: %w", err)
	}
	identity, err := arn.Parse(aws.ToString(caller.Arn))
	if err != nil {
		return nil, fmt.Errorf("log in to AWS: %w", err)
	}
	cloud.Account, cloud.Partition, cloud.Identity = aws.ToString(caller.Account), identity.Partition, identity.String()
	return cloud, nil
}

// atEndpoint points a client for assuming roles at AWS_ENDPOINT_URL, which the SDK reads only after it has made one.
func atEndpoint[Client any](client Client) Client {
	made, isSTS := any(client).(*sts.Client)
	env, _ := config.NewEnvConfig() // the SDK has accepted it already
	if !isSTS || made.Options().BaseEndpoint != nil || env.BaseEndpoint == "" || aws.ToBool(env.IgnoreConfiguredEndpoints) {
		return client
	}
	return any(sts.New(made.Options(), func(o *sts.Options) { o.BaseEndpoint = &env.BaseEndpoint })).(Client)
}

// ARN names something of this account and region: ARN("ec2", "vpc/vpc-1").
func (c *Cloud) ARN(service, resource string) string {
	return arn.ARN{Partition: c.Partition, Service: service, Region: c.Region, AccountID: c.Account, Resource: resource}.String()
}

// WaitingFor returns an HTTP client for a call whose work takes this long before any reply.
func (c *Cloud) WaitingFor(work time.Duration) aws.HTTPClient {
	if client, ok := c.Config.HTTPClient.(*awshttp.BuildableClient); ok {
		return client.WithTimeout(work + replyTimeout)
	}
	return c.Config.HTTPClient
}
