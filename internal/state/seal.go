package state

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"database/sql"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"anneal/internal/value"
)

const keySize = 32

// seal encrypts secrets with AES-256-GCM. With no key, they read as unknown.
type seal struct {
	aead    cipher.AEAD
	keyFile string
	missing error // why there is no key
}

// proof returns nothing while a file holds nothing sealed, so that any key will do.
func (s *Store) proof(ctx context.Context) ([]byte, error) { return s.proofIn(ctx, latestFormat) }

func (s *Store) proofIn(ctx context.Context, format int) ([]byte, error) {
	const firstFormatWithDocuments = 3
	text := `SELECT proof FROM seal WHERE $1 OR EXISTS (SELECT 1 FROM stacks)`
	if format >= firstFormatWithDocuments {
		text += ` OR EXISTS (SELECT 1 FROM documents)`
	}
	return only(query(ctx, s, column[[]byte], text, s.postgres))
}

func (s *Store) openSeal(ctx context.Context, keyFile string) (*seal, error) {
	proof, err := s.proof(ctx)
	if err != nil {
		return nil, err
	}
	opened, err := readSeal(keyFile)
	if errors.Is(err, fs.ErrNotExist) {
		if proof != nil {
			return &seal{missing: fmt.Errorf("the state's key file %s is missing; "+
				"restore it or point ANNEAL_KEY_FILE at it (`anneal down` works without it)", keyFile)}, nil
		}
		if err := createKey(keyFile); err != nil {
			return nil, fmt.Errorf("key file %s: %w", keyFile, err)
		}
		opened, err = readSeal(keyFile)
	}
	if err != nil {
		return nil, err
	}
	return opened, opened.check(proof)
}

func readSeal(keyFile string) (opened *seal, _ error) {
	text, err := os.ReadFile(keyFile)
	if err == nil {
		opened, err = newSeal(text)
	}
	if err != nil {
		return nil, fmt.Errorf("key file %s: %w", keyFile, err)
	}
	opened.keyFile = keyFile
	return opened, nil
}

func (s *seal) check(proof []byte) error {
	if _, err := s.open(proof); proof != nil && err != nil {
		return fmt.Errorf("%s is not the key that the state was sealed with; point ANNEAL_KEY_FILE at the right one", s.keyFile)
	}
	return nil
}

// bind ties the state to the key, in the transaction that may add the first thing
// sealed, so that two runs with different keys cannot both write. Those that call it take turns.
func (s *Store) bind(ctx context.Context) error {
	if err := s.serialize(ctx); err != nil || s.seal.aead == nil { // with no key it can seal nothing
		return err
	}
	switch proof, err := s.proof(ctx); {
	case err != nil:
		return err
	case proof != nil:
		return s.seal.check(proof)
	default:
		return s.exec(ctx, `INSERT INTO seal VALUES (1, $1) ON CONFLICT (one) DO UPDATE SET proof = $1`, s.seal.aead.Seal(nil, nil, []byte("anneal"), nil))
	}
}

// createKey writes a key whole or not at all, since a torn one would block every
// later run. It never replaces one, which another state may have just begun to use.
func createKey(path string) error {
	key := make([]byte, keySize)
	_, _ = rand.Read(key) // it never fails

	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".new")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = fmt.Fprintf(file, "%x\n", key)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Link(file.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func newSeal(text []byte) (*seal, error) {
	key, err := hex.DecodeString(string(bytes.TrimSpace(text)))
	if err != nil || len(key) != keySize {
		return nil, fmt.Errorf("it must hold %d hexadecimal digits", 2*keySize)
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return &seal{aead: aead}, err
}

func (s *seal) close(plain []byte) ([]byte, error) {
	if s.missing != nil {
		return nil, s.missing
	}
	return s.aead.Seal(nil, nil, plain, nil), nil
}

func (s *seal) open(sealed []byte) ([]byte, error) {
	if s.missing != nil {
		return nil, s.missing
	}
	plain, err := s.aead.Open(nil, nil, sealed, nil)
	if err != nil {
		return nil, errAltered
	}
	return plain, nil
}

var errAltered = errors.New("a sealed value has been altered")

// openStored is open for what the state holds, whose key is known to be right.
func (s *seal) openStored(sealed []byte) ([]byte, error) {
	plain, err := s.open(sealed)
	if errors.Is(err, errAltered) {
		return nil, damaged(err)
	}
	return plain, err
}

// In stored JSON a secret is {"$sealed": BASE64}. A user's map that looks like
// either wrapper goes inside {"$plain": ...}.
const (
	sealedKey = "$sealed"
	plainKey  = "$plain"
)

func wrapper(v value.Value, key string) bool { return v.Len() == 1 && v.Has(key) }

func (s *seal) encode(v value.Value) (string, error) {
	if v.HasSecret() && s.missing != nil {
		return "", s.missing
	}
	text, err := s.wrap(v).MarshalJSON()
	return string(text), err
}

func (s *seal) wrap(v value.Value) value.Value {
	switch {
	case v.IsSecret():
		plain, _ := v.Reveal().MarshalJSON() // a value always marshals
		sealed := base64.StdEncoding.EncodeToString(s.aead.Seal(nil, nil, plain, nil))
		return value.Null.With(sealedKey, value.String(sealed))
	case wrapper(v, sealedKey), wrapper(v, plainKey):
		return value.Null.With(plainKey, v.Transform(s.wrap))
	default:
		return v.Transform(s.wrap)
	}
}

func (s *seal) decode(text string) (value.Value, error) {
	v, err := s.decodeValue(text)
	if err != nil {
		return value.Null, damaged(err)
	}
	return v, nil
}

func (s *seal) decodeValue(text string) (value.Value, error) {
	stored, err := value.ParseJSON([]byte(text))
	var unwrap func(value.Value) value.Value
	unwrap = func(v value.Value) value.Value {
		switch {
		case wrapper(v, plainKey):
			return v.Get(plainKey).Transform(unwrap)
		case wrapper(v, sealedKey):
			secret, failure := s.unseal(v.Get(sealedKey).Str())
			err = errors.Join(err, failure)
			return secret.AsSecret()
		default:
			return v.Transform(unwrap)
		}
	}
	decoded := unwrap(stored)
	return decoded, err
}

func (s *seal) unseal(text string) (value.Value, error) {
	if s.aead == nil {
		return value.Unknown(), nil
	}
	sealed, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return value.Null, err
	}
	plain, err := s.open(sealed)
	if err != nil {
		return value.Null, err
	}
	return value.ParseJSON(plain)
}

// into scans what encode wrote.
func (s *seal) into(v *value.Value) sql.Scanner {
	return scanner(func(text []byte) (err error) {
		*v, err = s.decode(string(text))
		return err
	})
}

// closeValue seals a value whole, for text that a guest or a script may have put a password in.
func (s *seal) closeValue(v value.Value) ([]byte, error) {
	text, err := s.encode(v)
	if err != nil {
		return nil, err
	}
	return s.close([]byte(text))
}

// openInto scans what closeValue wrote.
func (s *seal) openInto(v *value.Value) sql.Scanner {
	return scanner(func(sealed []byte) error {
		text, err := s.openStored(sealed)
		if err == nil {
			*v, err = s.decode(string(text))
		}
		return err
	})
}
