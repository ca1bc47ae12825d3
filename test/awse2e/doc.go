// Package awse2e runs the anneal binary against moto, and judges by what the AWS API
// then shows. Its tests need the lab tag. Those that run other people's templates also
// need the corpus tag, and their folder in ANNEAL_CFN_CORPUS.
package awse2e
