//! What the AWS command line would use: variables, profiles, single sign-on, and roles.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use aws_config::default_provider::credentials::DefaultCredentialsChain;
use aws_config::environment::{EnvironmentVariableCredentialsProvider, EnvironmentVariableRegionProvider};
use aws_config::meta::region::RegionProviderChain;
use aws_config::profile::ProfileFileRegionProvider;
use aws_config::{BehaviorVersion, Region};
use aws_credential_types::Credentials;
use aws_credential_types::provider::ProvideCredentials;
use aws_credential_types::provider::error::CredentialsError;
use object_store::CredentialProvider;
use object_store::aws::{AwsCredential, AwsCredentialProvider};
use regscore_core::{Opt, say};
use tokio::sync::Mutex;

use crate::error::Error;

/// Credentials that expire are renewed this long before.
const MARGIN: Duration = Duration::from_secs(120);

pub(super) struct AwsSettings {
    pub region: String,
    pub endpoint: Option<String>,
    /// Nothing is looked for until a request is to be signed.
    pub credentials: AwsCredentialProvider,
}

struct Renewing {
    region: Option<Region>,
    last: Mutex<Option<Result<Credentials, Error>>>,
}

impl AwsSettings {
    pub async fn load() -> Self {
        // The usual chain would end by asking the instance, which off AWS is a second's wait.
        let region = RegionProviderChain::first_try(EnvironmentVariableRegionProvider::new())
            .or_else(ProfileFileRegionProvider::new())
            .or_else("us-east-1");
        let config =
            aws_config::defaults(BehaviorVersion::latest()).region(region).no_credentials().load().await;
        Self {
            region: config.region().map(ToString::to_string).unwrap_or_default(),
            endpoint: config.endpoint_url().map(String::from),
            credentials: Arc::new(Renewing { region: config.region().cloned(), last: Mutex::default() }),
        }
    }
}

impl Renewing {
    async fn ask(&self) -> Result<Credentials, Error> {
        // The chain starts with the variables too, but first reads every certificate, which takes 10 ms.
        let outcome = match EnvironmentVariableCredentialsProvider::new().provide_credentials().await {
            Err(_) => {
                DefaultCredentialsChain::builder()
                    .region(self.region.clone())
                    .build()
                    .await
                    .provide_credentials()
                    .await
            }
            found => found,
        };
        // The library's own words may quote what a helper program printed.
        outcome.map_err(|error| {
            let cause = match error {
                CredentialsError::CredentialsNotLoaded(_) => "no AWS credentials were found",
                _ => "the AWS profile or role gave no credentials",
            };
            Error::new(cause)
                .hint("Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. A session that has expired needs aws sso login.")
                .hint(say!("For a public bucket, add ", Opt::NoSignRequest, "."))
        })
    }
}

impl std::fmt::Debug for Renewing {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("AWS credentials")
    }
}

#[async_trait::async_trait]
impl CredentialProvider for Renewing {
    type Credential = AwsCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<AwsCredential>> {
        let mut last = self.last.lock().await;
        let expires = |credentials: &Credentials| {
            credentials.expiry().is_some_and(|end| end < SystemTime::now() + MARGIN)
        };
        let outcome = match last.take() {
            Some(known) if !known.as_ref().is_ok_and(expires) => known,
            _ => self.ask().await,
        };
        match last.insert(outcome) {
            Ok(credentials) => Ok(Arc::new(AwsCredential {
                key_id: credentials.access_key_id().into(),
                secret_key: credentials.secret_access_key().into(),
                token: credentials.session_token().map(String::from),
            })),
            Err(error) => Err(object_store::Error::Generic { store: "S3", source: error.clone().into() }),
        }
    }
}
