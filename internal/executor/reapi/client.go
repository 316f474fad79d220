// Package reapi is a client of the Remote Execution API, version 2: its store of blobs, its action cache and its
// execution service. It knows nothing of compilers. Every request is bounded in time, and every blob is checked.
package reapi

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
)

// Config says how to reach a server.
type Config struct {
	// URL is grpc://HOST:PORT, or grpcs:// for TLS. A user and password in it are sent by basic authentication.
	URL      string
	Instance string
	// Headers go with every request. Their values are taken for secrets.
	Headers map[string]string
	// CA, Certificate and Key are PEM files, or empty. CA takes the place of the system's authorities.
	CA, Certificate, Key string
	// Timeout is how long a request may go unanswered.
	Timeout time.Duration
	// Version is twincc's. Build is the same for the commands of one build. The server is told both.
	Version, Build string
}

// Client is one command's connection. It is safe for concurrent use.
type Client struct {
	config Config
	// name is the URL without credentials.
	name    string
	secrets []string
	// connection dials at the first request.
	connection func() (*grpc.ClientConn, error)

	server atomic.Pointer[Capabilities]
	// wantsSlash is set if the server, like justbuild, wants a slash even after an empty instance, against the API.
	wantsSlash atomic.Bool

	mutex sync.Mutex
	// present are the blobs that the server has said it has, or has taken.
	present map[Digest]bool
}

// Speaks reports whether a URL is of a server of this API.
func Speaks(address string) bool {
	scheme, _, _ := strings.Cut(strings.ToLower(address), "://")
	return scheme == "grpc" || scheme == "grpcs"
}

// New opens no file and no connection yet. Its error does not quote the URL, which may hold a password.
func New(config Config) (*Client, error) {
	address, err := url.Parse(config.URL)
	if err != nil || !Speaks(config.URL) || address.Hostname() == "" || strings.Trim(address.Path, "/")+address.RawQuery != "" {
		return nil, errors.New("the address is not grpc://HOST:PORT or grpcs://HOST:PORT")
	}
	secure := address.Scheme == "grpcs"
	if !secure && config.CA+config.Certificate+config.Key != "" {
		return nil, errors.New("certificates are set, but the address begins with grpc:// and not grpcs://")
	}
	if !secure && address.Port() == "" {
		return nil, errors.New("the address has no port")
	}
	target := net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "443"))
	c := &Client{config: config, name: address.Scheme + "://" + target, present: map[Digest]bool{}}
	sent := map[string]string{}
	if address.User != nil {
		password, _ := address.User.Password()
		sent["authorization"] = "Basic " + base64.StdEncoding.EncodeToString([]byte(address.User.Username()+":"+password))
		c.secrets = append(c.secrets, password)
	}
	maps.Copy(sent, config.Headers)
	for _, value := range sent {
		// A server may quote a token without the "Bearer" before it.
		c.secrets = append(c.secrets, value[strings.LastIndexByte(value, ' ')+1:])
	}
	c.connection = sync.OnceValues(func() (*grpc.ClientConn, error) {
		return config.dial(target, secure, headers{fixed: sent, version: config.Version, build: config.Build})
	})
	return c, nil
}

// Name is the server's address without any credentials in it.
func (c *Client) Name() string { return c.name }

// Instance is the name of the server's instance, which may be empty.
func (c *Client) Instance() string { return c.config.Instance }

// Timeout is how long a request may go unanswered.
func (c *Client) Timeout() time.Duration { return c.config.Timeout }

// windowBytes spares a large download the round trips in which gRPC would find out how much may be in flight.
const windowBytes = 4 << 20

// maxMessageBytes bounds what a server can make us allocate at once. Servers keep to a quarter of it.
const maxMessageBytes = 16 << 20

func (config Config) dial(target string, secure bool, sent headers) (*grpc.ClientConn, error) {
	transport := insecure.NewCredentials()
	if secure {
		settings, err := config.readCertificates()
		if err != nil {
			return nil, err
		}
		transport = credentials.NewTLS(settings)
	}
	pauses := backoff.DefaultConfig
	pauses.BaseDelay = firstPause / 2
	return grpc.NewClient("passthrough:///"+target,
		grpc.WithTransportCredentials(transport), grpc.WithPerRPCCredentials(sent), grpc.WithUserAgent("twincc"),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: pauses, MinConnectTimeout: config.Timeout}),
		grpc.WithStaticStreamWindowSize(windowBytes), grpc.WithStaticConnWindowSize(windowBytes),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessageBytes)))
}

func (config Config) readCertificates() (*tls.Config, error) {
	settings := &tls.Config{}
	if config.CA != "" {
		text, err := readPEM(config.CA)
		if err != nil {
			return nil, err
		}
		settings.RootCAs = x509.NewCertPool()
		if !settings.RootCAs.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("%s holds no certificate in PEM form", config.CA)
		}
	}
	if config.Certificate == "" {
		return settings, nil
	}
	certificate, certificateErr := readPEM(config.Certificate)
	key, keyErr := readPEM(cmp.Or(config.Key, config.Certificate))
	if err := cmp.Or(certificateErr, keyErr); err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return nil, fmt.Errorf("%s and its key: %w", config.Certificate, err)
	}
	settings.Certificates = []tls.Certificate{pair}
	return settings, nil
}

func readPEM(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}
