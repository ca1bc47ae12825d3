package hot

import (
	"cmp"
	"crypto"
	_ "crypto/md5" // each import registers its hashes
	_ "crypto/sha1"
	_ "crypto/sha256"
	_ "crypto/sha3"
	_ "crypto/sha512"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"anneal/internal/value"
)

var algorithms = map[string]crypto.Hash{
	"md5": crypto.MD5, "sha1": crypto.SHA1,
	"sha224": crypto.SHA224, "sha256": crypto.SHA256, "sha384": crypto.SHA384, "sha512": crypto.SHA512,
	"sha512_224": crypto.SHA512_224, "sha512_256": crypto.SHA512_256,
	"sha3_224": crypto.SHA3_224, "sha3_256": crypto.SHA3_256, "sha3_384": crypto.SHA3_384, "sha3_512": crypto.SHA3_512,
}

func digest(args value.Value) (value.Value, error) {
	if err := cmp.Or(wantArguments(args, 2, 2), wantEach(args, "each argument", value.KindString)); err != nil {
		return value.Null, err
	}
	name := args.Index(0)
	algorithm, ok := algorithms[strings.ToLower(name.Str())]
	switch {
	case !ok && !name.IsUnknown():
		return value.Null, undeclared("algorithm", name, slices.Collect(maps.Keys(algorithms)))
	case args.HasUnknown():
		return unknownFrom(args), nil
	}
	data, err := charmap.ISO8859_1.NewEncoder().Bytes([]byte(args.Index(1).Str()))
	if err != nil {
		return value.Null, mistakef("Heat digests text as Latin-1", "the text has a character outside Latin-1")
	}
	hash := algorithm.New()
	hash.Write(data)
	return value.String(hex.EncodeToString(hash.Sum(nil))).SecretIf(args.HasSecret()), nil
}
