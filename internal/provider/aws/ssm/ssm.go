// Package ssm holds the parameter store.
package ssm

import (
	"context"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/resource"
	"anneal/internal/template"
	"anneal/internal/value"
)

type service struct {
	*ssm.Client
	cloud *api.Cloud
}

// Register adds the package's types to a catalog.
func Register(catalog *resource.Catalog, cloud *api.Cloud) {
	s := service{ssm.NewFromConfig(cloud.Config), cloud}
	catalog.Add(s.parameter())
	catalog.Facts[template.Setting] = s.setting
	catalog.Lookups["AWS::SSM::Parameter::Name"] = func(ctx context.Context, name string) (string, error) {
		return name, api.Err(s.find(ctx, &ssm.GetParameterInput{Name: &name}))
	}
}

// setting returns the value of NAME or NAME:VERSION.
func (s service) setting(ctx context.Context, name string) (value.Value, error) {
	found, err := s.find(ctx, &ssm.GetParameterInput{Name: &name, WithDecryption: new(true)})
	if err != nil {
		return value.Null, err
	}
	text := aws.ToString(found.Value)
	if found.Type == types.ParameterTypeStringList {
		return value.Of(strings.Split(text, ",")), nil
	}
	return value.String(text).SecretIf(found.Type == types.ParameterTypeSecureString), nil
}

// find returns a parameter. The stack that made it may have finished only a moment ago.
func (s service) find(ctx context.Context, request *ssm.GetParameterInput) (found *types.Parameter, err error) {
	exists, err := s.cloud.Soon(ctx, "the SSM parameter to become visible", func() (bool, error) {
		out, err := s.GetParameter(ctx, request)
		if err == nil {
			found = out.Parameter
		}
		return err == nil, api.IgnoringNotFound(err)
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("read the SSM parameter %q: %w", *request.Name, err)
	case !exists:
		return nil, fmt.Errorf("the SSM parameter %q was %w in %s of account %s", *request.Name, resource.ErrNoSuchName, s.cloud.Region, s.cloud.Account)
	}
	return found, nil
}
