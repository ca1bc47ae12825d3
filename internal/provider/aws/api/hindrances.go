package api

import (
	"math"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
)

// hindrance is a refusal that passes. The request was not carried out, so it is safe to send again.
type hindrance struct {
	awaiting string
	patience float64 // in Lags
	advice   string  // once patience has run out

	codes   []string // OPERATION:CODE where it passes only for that operation
	phrases []string // where the code says too little; in lower case
}

func (h *hindrance) explains(e *Error, operation string) bool {
	message := strings.ToLower(e.Message)
	return slices.Contains(h.codes, e.Code) || slices.Contains(h.codes, operation+":"+e.Code) ||
		slices.ContainsFunc(h.phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
}

var throttled = hindrance{
	awaiting: "AWS to stop throttling", patience: math.Inf(1),
	codes: []string{"DependencyThrottle", "SnapshotCreationPerVolumeRateExceeded"}, phrases: []string{"throttled by ec2"},
}

// From such a refusal the SDK learns to renew its credentials or correct its clock, for the next request.
var badlySigned = hindrance{
	awaiting: "AWS to accept the login", patience: 0.1,
	codes: []string{
		"ExpiredToken", "ExpiredTokenException", "InvalidToken", "RequestExpired",
		"RequestTimeTooSkewed", "InvalidSignatureException", "SignatureDoesNotMatch", "AuthFailure",
	},
}

// An object that a write names may be too new for the server that takes the write.
var notVisible = hindrance{
	awaiting: "an object to become visible", patience: 6,
	codes:   []string{"InvalidVPCId", "InvalidSecurityGroup", "InvalidTarget", "Gateway.NotAttached"},
	phrases: []string{"belong to different networks", "has no internet gateway"},
}

var hindrances = []hindrance{
	{
		awaiting: "IAM to spread a change", patience: 12,
		phrases: []string{
			"cannot be assumed", "invalid iam instance profile", "invalid iaminstanceprofile", "invalid principal in policy",
			"has no associated iam roles", "execution role does not have permissions", "unable to assume given iam role",
			"kms key is invalid for creategrant", "provided principal was invalid",
		},
	},
	{
		awaiting: "a change of permissions to take effect", patience: 6,
		phrases: []string{"blockpublicpolicy", "blockpublicacls", "access denied for bucket", "unable to validate the following destination"},
	},
	{
		// Lambda and the load balancers free their network interfaces up to 20 minutes after they go.
		awaiting: "what uses it to go", patience: 150,
		advice: "something outside the stack may be using it, such as a load balancer that Kubernetes made",
		codes:  []string{"DependencyViolation"},
	},
	{
		awaiting: "it to be free", patience: 30,
		codes: []string{
			"ResourceInUse", "InvalidGroup.InUse", "InvalidNetworkInterface.InUse", "InvalidIPAddress.InUse", "VolumeInUse",
			"InvalidCidrBlock.InUse", "InvalidPlacementGroup.InUse", "ResourceNotReadyException", "ENINotReadyException", "CodeArtifactUserPendingException",
			"ReleaseAddress:AuthFailure", // a NAT gateway or load balancer holds its address for a while after it has gone
			"ScalingActivityInProgress", "IncorrectState", "IncorrectInstanceState", "IncorrectModificationState", "VPCAssociationInProgress",
			"ConcurrentSnapshotLimitExceeded", "SnapStartNotReadyException", "TrustStoreNotReady",
		},
		phrases: []string{"is currently in use", "an update is in progress", "currently in the following state: pending", "is not in a valid state"},
	},
	{
		awaiting: "another change to finish", patience: 6,
		codes: []string{
			"DeleteConflict", "ConcurrentModification", "ConcurrentModificationException", "ConcurrentTagAccess", "ResourceContention",
			"OperationAborted", "OperationAbortedException", "EntityTemporarilyUnmodifiable", "TooManyUpdates",
			"PriorityInUse", "DuplicateListener", "TargetGroupAssociationLimit",
		},
		phrases: []string{"concurrent update operation"},
	},
	{
		awaiting: "the zone to have capacity", patience: 30,
		advice: "the zone is full: run up again later, or choose another zone or instance type",
		codes:  []string{"InsufficientInstanceCapacity", "InsufficientCapacity", "InsufficientHostCapacity", "InsufficientVolumeCapacity", "InsufficientAddressCapacity"},
	},
}

// hindranceIn returns what stands in the way of an operation for now, or nil if the refusal is final.
func hindranceIn(e *Error, operation string) *hindrance {
	// The SDK counts LimitExceededException as throttling, but in these services it is a quota.
	if _, ok := retry.DefaultThrottleErrorCodes[e.Code]; ok && e.Code != "LimitExceededException" || e.Status == 429 || throttled.explains(e, operation) {
		return &throttled
	}
	if undoes(operation) && IsNotFound(e) {
		return nil
	}
	writes := !IsRead(operation)
	for i := range hindrances {
		if writes && hindrances[i].explains(e, operation) {
			return &hindrances[i]
		}
	}
	switch {
	case badlySigned.explains(e, operation):
		return &badlySigned
	case writes && !undoes(operation) && (IsNotFound(e) || notVisible.explains(e, operation)):
		return &notVisible
	}
	return nil
}

// IsRead reports whether an operation changes nothing.
func IsRead(operation string) bool {
	return startsWithAny(operation, "Describe", "Get", "Head", "List")
}

func undoes(operation string) bool {
	return startsWithAny(operation, "Delete", "Deregister", "Detach", "Disassociate", "Release", "Remove", "Revoke", "Terminate", "Unassign", "Untag")
}

func startsWithAny(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
