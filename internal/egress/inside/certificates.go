package inside

import (
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/org/infraweaver/internal/env"
	"github.com/org/infraweaver/internal/sandbox/plan"
)

const (
	certificateDir = plan.OwnDir + "/ca"
	maxBundle      = 4 << 20
)

// Certificates shows the sandbox the authorities that the runner's variables
// name, and sets those variables in vars unless they are set already. Only
// certificates are copied: such a file may hold a private key too.
func Certificates(vars, outer *env.Set) (mounts []plan.Mount, warnings []string) {
	copies := map[string]string{}
	for _, name := range []string{
		"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO",
		"PIP_CERT", "CARGO_HTTP_CAINFO", "AWS_CA_BUNDLE", "DENO_CERT", "npm_config_cafile", "NPM_CONFIG_CAFILE",
	} {
		source := outer.Get(name)
		if _, given := vars.Lookup(name); given || source == "" {
			continue
		}
		if copies[source] == "" {
			target := certificateDir + "-" + name
			more := copyCertificates(source, target)
			if len(more) == 0 {
				warnings = append(warnings, fmt.Sprintf("%s names no readable PEM certificate, so it is not set inside", name))
				continue
			}
			mounts, copies[source] = append(mounts, more...), target
		}
		vars.Set(name, copies[source])
	}
	return mounts, warnings
}

// copyCertificates takes a file, or a list of folders as in SSL_CERT_DIR.
func copyCertificates(source, target string) (mounts []plan.Mount) {
	if content := readCertificates(source); content != nil {
		return []plan.Mount{{Kind: plan.File, Target: target, Content: content}}
	}
	seen := map[string]bool{}
	for dir := range strings.SplitSeq(source, ":") {
		entries, _ := os.ReadDir(dir) // the caller warns if nothing is found
		for _, entry := range entries {
			if content := readCertificates(filepath.Join(dir, entry.Name())); content != nil && !seen[entry.Name()] {
				seen[entry.Name()] = true
				mounts = append(mounts, plan.Mount{Kind: plan.File, Target: filepath.Join(target, entry.Name()), Content: content})
			}
		}
	}
	return mounts
}

func readCertificates(path string) (certificates []byte) {
	var info unix.Stat_t
	if unix.Stat(path, &info) != nil || info.Mode&unix.S_IFMT != unix.S_IFREG || info.Size > maxBundle {
		return nil
	}
	text, _ := os.ReadFile(path)
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" || block.Type == "TRUSTED CERTIFICATE" {
			certificates = append(certificates, pem.EncodeToMemory(block)...)
		}
	}
	return certificates
}
