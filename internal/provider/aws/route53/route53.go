// Package route53 holds DNS zones and records.
package route53

import (
	"context"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"
	"github.com/aws/smithy-go/middleware"

	"anneal/internal/provider/aws/api"
	"anneal/internal/resource"
)

// requestsPerLag is, at the usual Lag, the five requests a second that Route 53 allows an account.
const requestsPerLag = 50

type service struct {
	*route53.Client
	cloud *api.Cloud
}

// Register adds the package's types and lookup to a catalog.
func Register(catalog *resource.Catalog, cloud *api.Cloud) {
	turns := &spacer{gap: cloud.Lag / requestsPerLag}
	s := service{route53.NewFromConfig(cloud.Config, route53.WithAPIOptions(turns.install)), cloud}
	catalog.Add(s.zone(), s.recordSet(), s.recordSetGroup())
	catalog.Lookups["AWS::Route53::HostedZone::Id"] = s.lookUpZone
}

// spacer keeps a gap between requests, repeated ones too.
type spacer struct {
	gap time.Duration

	mu   sync.Mutex
	next time.Time
}

func (s *spacer) install(stack *middleware.Stack) error {
	return stack.Build.Add(middleware.BuildMiddlewareFunc("Space",
		func(ctx context.Context, in middleware.BuildInput, next middleware.BuildHandler) (middleware.BuildOutput, middleware.Metadata, error) {
			s.mu.Lock()
			time.Sleep(time.Until(s.next))
			s.next = time.Now().Add(s.gap)
			s.mu.Unlock()
			return next.HandleBuild(ctx, in)
		}), middleware.After)
}

// awaitSync waits until all of Route 53's name servers have a change.
func (s service) awaitSync(ctx context.Context, change *types.ChangeInfo) error {
	if change.Status == types.ChangeStatusInsync {
		return nil
	}
	return s.cloud.Await(ctx, "the change to reach every name server", func() (bool, error) {
		out, err := s.GetChange(ctx, &route53.GetChangeInput{Id: change.Id})
		if err != nil {
			return false, err
		}
		return out.ChangeInfo.Status == types.ChangeStatusInsync, nil
	})
}
