package aws

import (
	"context"
	"io"
	"net/url"
	"regexp"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/s3"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/s3"
	"anneal/internal/source"
)

// s3Host matches BUCKET.s3.REGION.amazonaws.com, and its forms with no bucket, no region or a dash.
var s3Host = regexp.MustCompile(`^(?:(.+)\.)?s3(?:[.-]dualstack)?(?:[.-]([a-z]{2,4}(?:-[a-z]+)+-\d+))?\.amazonaws\.(?:com|com\.cn|eu)$`)

// InS3 reports whether a URL names an object that is read with the user's credentials.
// One that is presigned brings its own.
func InS3(address *url.URL) bool {
	return address.Scheme == "s3" || s3Host.MatchString(address.Hostname()) && !address.Query().Has("X-Amz-Signature") && !address.Query().Has("Signature")
}

// Fetch reads a template that is InS3, as a source.Fetcher does.
func Fetch(ctx context.Context, cloud *api.Cloud, address *url.URL) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, source.FetchTimeLimit)
	defer cancel()
	bucket, key := address.Host, strings.TrimPrefix(address.Path, "/")
	if match := s3Host.FindStringSubmatch(address.Hostname()); address.Scheme != "s3" {
		if bucket = match[1]; bucket == "" {
			bucket, key, _ = strings.Cut(key, "/")
		}
	}
	request := &sdk.GetObjectInput{Bucket: &bucket, Key: &key}
	if version := address.Query().Get("versionId"); version != "" {
		request.VersionId = &version
	}
	client := s3.NewClient(cloud)
	object, err := client.GetObject(ctx, request)
	if region := api.BucketRegion(err); region != "" && region != cloud.Region {
		object, err = client.GetObject(ctx, request, func(o *sdk.Options) { o.Region = region })
	}
	if err != nil {
		return nil, err
	}
	defer object.Body.Close()
	return io.ReadAll(io.LimitReader(object.Body, source.MaxFileSize+1))
}
