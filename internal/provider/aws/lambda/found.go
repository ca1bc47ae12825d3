package lambda

import (
	"context"
	"strings"

	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// foundOnFunction leaves out the code, of which Lambda tells only the hash of an archive.
func foundOnFunction(_ context.Context, f plain.Subject[function]) (value.Value, error) {
	c := f.Current.Configuration
	found := plain.Merge(
		plain.Told(plain.Held(c, "FunctionName", "PackageType", "Role", "Handler", "Runtime", "Timeout", "MemorySize", "Architectures",
			"TracingConfig", "EphemeralStorage", "LoggingConfig")),
		plain.Held(c, "Description", "KMSKeyArn>KmsKeyArn", "DeadLetterConfig", "VpcConfig", "FileSystemConfigs", "ImageConfigResponse.ImageConfig"),
		plain.Held(f.Current, "Concurrency.ReservedConcurrentExecutions"),
	).With("Layers", plain.Each(c.Layers, "Arn"))
	if c.Environment != nil && c.Environment.Error != nil { // they cannot be decrypted
		return found, nil
	}
	return plain.Merge(found, plain.Held(c, "Environment")), nil
}

func foundOnStatement(_ context.Context, st plain.Subject[statement]) (value.Value, error) {
	return plain.Held(st.Current, "Action", "Principal.Service>Principal",
		"Condition.ArnLike.AWS:SourceArn>SourceArn", "Condition.StringEquals.AWS:SourceAccount>SourceAccount"), nil
}

// identifyStatement takes a statement's id, alone or as in FUNCTION|ID.
func identifyStatement(_ context.Context, obj resource.Object) (string, error) {
	return obj.ID[strings.LastIndex(obj.ID, "|")+1:], nil
}
