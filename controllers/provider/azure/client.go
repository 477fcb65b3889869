package azure

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	"github.com/sluice-operator/sluice/controllers/provider"
)

// New returns the provider. It makes no request.
func New(settings provider.Settings) (*Provider, error) {
	options, err := clientOptions(settings)
	if err != nil {
		return nil, err
	}
	credential, err := identity(settings, options)
	if err != nil {
		return nil, err
	}
	return &Provider{credential: credential, options: arm.ClientOptions{ClientOptions: options, DisableRPRegistration: true}}, nil
}

func clientOptions(settings provider.Settings) (azcore.ClientOptions, error) {
	// The SDK's retries sleep for as long as Azure asks. Such pauses belong between reconciles.
	options := azcore.ClientOptions{Cloud: cloud.AzurePublic, Retry: policy.RetryOptions{MaxRetries: -1}}
	if host := settings.Get("AZURE_AUTHORITY_HOST"); host != "" {
		options.Cloud.ActiveDirectoryAuthorityHost = host
	}
	if endpoint := settings.Get("AZURE_RESOURCE_MANAGER_ENDPOINT"); endpoint != "" {
		options.Cloud.Services = map[cloud.ServiceName]cloud.ServiceConfiguration{
			cloud.ResourceManager: {Endpoint: endpoint, Audience: endpoint},
		}
	}
	if bundle := settings.Get("AZURE_CA_BUNDLE"); bundle != "" {
		roots := x509.NewCertPool()
		if !roots.AppendCertsFromPEM([]byte(bundle)) {
			return options, errors.New("AZURE_CA_BUNDLE holds no PEM certificate")
		}
		transport := http.DefaultTransport.(*http.Transport).Clone()
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
		options.Transport = &http.Client{Transport: transport}
	}
	return options, nil
}

func identity(settings provider.Settings, options azcore.ClientOptions) (azcore.TokenCredential, error) {
	// Instance discovery asks the public cloud whether an authority is genuine, and a private cloud is unknown there.
	ownAuthority := settings.Get("AZURE_AUTHORITY_HOST") != ""
	switch {
	case settings.Secret != nil:
		if err := settings.Require("AZURE_TENANT_ID", "AZURE_CLIENT_ID", "AZURE_CLIENT_SECRET"); err != nil {
			return nil, err
		}
		return azidentity.NewClientSecretCredential(
			settings.Get("AZURE_TENANT_ID"), settings.Get("AZURE_CLIENT_ID"), settings.Get("AZURE_CLIENT_SECRET"),
			&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: ownAuthority})
	case settings.Get("AZURE_FEDERATED_TOKEN_FILE") != "":
		return azidentity.NewWorkloadIdentityCredential(
			&azidentity.WorkloadIdentityCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: ownAuthority})
	}
	managed := &azidentity.ManagedIdentityCredentialOptions{}
	if id := settings.Get("AZURE_CLIENT_ID"); id != "" {
		managed.ID = azidentity.ClientID(id)
	}
	return azidentity.NewManagedIdentityCredential(managed)
}

// clients are those of one subscription.
type clients struct {
	vms       *armcompute.VirtualMachinesClient
	sets      *armcompute.VirtualMachineScaleSetsClient
	instances *armcompute.VirtualMachineScaleSetVMsClient
}

// clientsOf keeps the clients, since each pipeline keeps its token.
func (p *Provider) clientsOf(subscription string) (*clients, error) {
	if known, ok := p.subscriptions.Load(subscription); ok {
		return known.(*clients), nil
	}
	factory, err := armcompute.NewClientFactory(subscription, p.credential, &p.options)
	if err != nil {
		return nil, err
	}
	c := &clients{factory.NewVirtualMachinesClient(), factory.NewVirtualMachineScaleSetsClient(), factory.NewVirtualMachineScaleSetVMsClient()}
	p.subscriptions.Store(subscription, c)
	return c, nil
}

// absent reports whether Azure looked for the resource itself and did not find it. A subscription that the
// credentials cannot see is a 404 as well.
func absent(err error) bool { return notFound(err, "ResourceNotFound", "NotFound") }

// parentAbsent reports whether the resource's scale set or resource group does not exist.
func parentAbsent(err error) bool {
	return notFound(err, "ResourceGroupNotFound", "ParentResourceNotFound")
}

func notFound(err error, codes ...string) bool {
	answer, ok := errors.AsType[*azcore.ResponseError](err)
	return ok && answer.StatusCode == http.StatusNotFound && slices.Contains(codes, answer.ErrorCode)
}

var signInCode = regexp.MustCompile(`AADSTS[0-9]+`)

// explain keeps an error's code and message. The SDK's own text quotes whole replies, those to a sign-in too.
func explain(action string, err error) error {
	if err == nil {
		return nil
	}
	if _, refused := errors.AsType[*azidentity.AuthenticationFailedError](err); refused {
		if code := signInCode.FindString(err.Error()); code != "" {
			return fmt.Errorf("signing in to Azure: the credentials were refused (%s)", code)
		}
		return errors.New("signing in to Azure: no token was issued; check the credentials, and that the manager reaches its authority")
	}
	answer, ok := errors.AsType[*azcore.ResponseError](err)
	if !ok {
		return fmt.Errorf("%s: %w", action, provider.Unanswered(err))
	}
	var body struct{ Error struct{ Message string } }
	_ = runtime.UnmarshalAsJSON(answer.RawResponse, &body) // The code is enough where there is no message.
	err = fmt.Errorf("%s: Azure answered %d %s: %s", action, answer.StatusCode, answer.ErrorCode, body.Error.Message)
	if answer.StatusCode == http.StatusTooManyRequests {
		return provider.Throttle(err, answer.RawResponse.Header)
	}
	return err
}
