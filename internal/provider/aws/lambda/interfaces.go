package lambda

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
)

// freedWithin is in Lags: Lambda takes up to 20 minutes.
const freedWithin = 150

// networked is a function that may have network interfaces. Lambda deletes them with the
// rights of the function's role, so if that goes first they stay and block their subnets.
type networked struct {
	*plain.Driver[function]
	ec2   *ec2.Client
	cloud *api.Cloud
}

// Delete implements resource.Driver.
func (d networked) Delete(ctx context.Context, obj resource.Object) error {
	if err := d.Driver.Delete(ctx, obj); err != nil || obj.ID == "" || obj.Inputs.Get("VpcConfig").Get("SubnetIds").Len() == 0 {
		return err
	}
	description := "AWS Lambda VPC ENI-" + obj.ID // older ones end in a UUID
	request := &ec2.DescribeNetworkInterfacesInput{Filters: []types.Filter{
		{Name: new("description"), Values: []string{description, description + "-????????-????-????-????-????????????"}},
	}}
	deadline := time.Now().Add(freedWithin * d.cloud.Lag)
	return d.cloud.Await(ctx, "Lambda to delete its network interfaces", func() (bool, error) {
		out, err := d.ec2.DescribeNetworkInterfaces(ctx, request)
		if err == nil && len(out.NetworkInterfaces) > 0 && time.Now().After(deadline) {
			resource.Remark(ctx, "its network interfaces remain; another function may share them")
			return true, nil
		}
		return err == nil && len(out.NetworkInterfaces) == 0, err
	})
}
