package aws

import (
	"context"

	sdk "github.com/aws/aws-sdk-go-v2/aws"

	"anneal/internal/provider/aws/api"
	"anneal/internal/template"
)

// Report is what anneal finds of an account.
type Report struct {
	Account  string   `json:"account"`
	Identity string   `json:"identity"`
	Region   string   `json:"region"`
	Endpoint string   `json:"endpoint,omitempty"` // if it is not AWS's own
	Zones    []string `json:"zones"`              // as Fn::GetAZs gives them
	Problems []string `json:"problems"`
}

// Examine looks at an account, and changes nothing.
func Examine(ctx context.Context, cloud *api.Cloud) Report {
	zones, err := NewCatalog(cloud).Facts[template.Zones](ctx, "")
	report := Report{
		Account: cloud.Account, Identity: cloud.Identity, Region: cloud.Region,
		Endpoint: sdk.ToString(cloud.Config.BaseEndpoint), Zones: zones.Strings(), Problems: []string{},
	}
	if err != nil {
		report.Problems = append(report.Problems, err.Error())
	}
	return report
}
