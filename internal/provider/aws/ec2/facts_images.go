package ec2

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/resource"
	"anneal/internal/template"
)

var (
	imageID = regexp.MustCompile(`^ami-[0-9a-f]{8}([0-9a-f]{9})?$`)

	// Names hold slashes too, so only what can be an owner is taken for one.
	ownedImage = regexp.MustCompile(`^(\d{12}|self|amazon|aws-marketplace)/(.+)$`)
)

// images returns for each architecture the newest image that the subject names. That is an
// id, ssm:PARAMETER, OWNER/PATTERN, or a pattern of names among the account's and Amazon's.
// Anyone can publish an image under any name, so no search is ever without owners.
func (s service) images(ctx context.Context, subject string, setting resource.FactReader) ([]template.Image, error) {
	if parameter, ok := strings.CutPrefix(subject, "ssm:"); ok {
		held, err := setting(ctx, parameter)
		switch subject = held.Str(); {
		case errors.Is(err, resource.ErrNoSuchName):
			return nil, nil
		case err != nil:
			return nil, err
		case held.HasSecret() || !imageID.MatchString(subject):
			return nil, fmt.Errorf("the SSM parameter %q does not hold an image's id as plain text", parameter)
		}
	}
	if subject == "" {
		return nil, nil
	}
	request := &ec2.DescribeImagesInput{IncludeDeprecated: new(true)} // those still boot
	if owned := ownedImage.FindStringSubmatch(subject); owned != nil {
		request.Owners, request.Filters = owned[1:2], []types.Filter{filter("name", owned[2])}
	} else if imageID.MatchString(subject) {
		request.Filters = []types.Filter{filter("image-id", subject)}
	} else {
		request.Owners, request.Filters = []string{"self", "amazon"}, []types.Filter{filter("name", subject)}
	}
	listed, err := api.Pages(ctx, ec2.NewDescribeImagesPaginator(s, request), func(page *ec2.DescribeImagesOutput) []types.Image { return page.Images })
	return newestOfEachArchitecture(slices.DeleteFunc(listed, cannotBoot)), err
}

func newestOfEachArchitecture(images []types.Image) (newest []template.Image) {
	slices.SortFunc(images, func(a, b types.Image) int {
		return cmp.Or(cmp.Compare(a.Architecture, b.Architecture),
			cmp.Compare(aws.ToString(b.CreationDate), aws.ToString(a.CreationDate)), cmp.Compare(aws.ToString(a.ImageId), aws.ToString(b.ImageId)))
	})
	for _, image := range slices.CompactFunc(images, func(a, b types.Image) bool { return a.Architecture == b.Architecture }) {
		newest = append(newest, imageFact(image))
	}
	return newest
}

// cannotBoot also holds of the images that only instance types of long ago can run.
func cannotBoot(image types.Image) bool {
	return image.State != types.ImageStateAvailable || image.ImageType != types.ImageTypeValuesMachine ||
		image.RootDeviceType == types.DeviceTypeInstanceStore || image.VirtualizationType == types.VirtualizationTypeParavirtual
}

func imageFact(image types.Image) template.Image {
	fact := template.Image{
		ID: aws.ToString(image.ImageId), Name: aws.ToString(image.Name),
		Architecture: architectureOf(string(image.Architecture)), RootDevice: aws.ToString(image.RootDeviceName),
	}
	for _, device := range image.BlockDeviceMappings {
		if aws.ToString(device.DeviceName) == fact.RootDevice && device.Ebs != nil {
			fact.MinDiskGiB = int64(aws.ToInt32(device.Ebs.VolumeSize))
		}
	}
	return fact
}
