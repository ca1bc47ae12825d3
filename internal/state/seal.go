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

	"anneal/internal/value"
)

const keySize = 32

// seal encrypts secrets with AES-256-GCM. With no key, they read as unknown.
type seal struct {
	aead    cipher.AEAD
	missing error // why there is no key
}

func openSeal(ctx context.Context, db *sql.DB, keyFile string) (*seal, error) {
	var proof []byte
	var stacks int
	if err := db.QueryRowContext(ctx, `SELECT (SELECT proof FROM seal), count(*) FROM stacks`).Scan(&proof, &stacks); err != nil {
		return nil, err
	}
	text, err := os.ReadFile(keyFile)
	if errors.Is(err, fs.ErrNotExist) {
		if stacks > 0 {
			return &seal{missing: fmt.Errorf("the state's key file %s is missing; "+
				"restore it or point ANNEAL_KEY_FILE at it (`anneal down` works without it)", keyFile)}, nil
		}
		proof = nil // nothing is sealed, so a new key loses nothing
		text, err = createKey(keyFile)
	}
	if err != nil {
		return nil, err
	}
	s, err := newSeal(text)
	if err != nil {
		return nil, fmt.Errorf("key file %s: %w", keyFile, err)
	}
	if proof == nil {
		_, err := db.ExecContext(ctx, `INSERT OR REPLACE INTO seal VALUES (1, ?)`, s.aead.Seal(nil, nil, []byte("anneal"), nil))
		return s, err
	}
	if _, err := s.open(proof); err != nil {
		return nil, fmt.Errorf("%s is not the key that it was sealed with; point ANNEAL_KEY_FILE at the right one", keyFile)
	}
	return s, nil
}

// createKey writes a key whole or not at all, since a torn one would block every later run.
func createKey(path string) ([]byte, error) {
	key := make([]byte, keySize)
	_, _ = rand.Read(key) // it never fails
	text := []byte(hex.EncodeToString(key) + "\n")

	file, err := os.OpenFile(path+".new", os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	_, err = file.Write(text)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return nil, err
	}
	return text, os.Rename(file.Name(), path)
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
	return s.aead.Open(nil, nil, sealed, nil)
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
	if err != nil {
		return value.Null, fmt.Errorf("the state is damaged: %w", err)
	}
	return decoded, nil
}

func (s *seal) unseal(text string) (value.Value, error) {
	if s.missing != nil {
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
