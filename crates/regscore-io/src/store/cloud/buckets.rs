//! A client for each bucket, container or link.

use std::sync::{Arc, PoisonError};
use std::time::Duration;

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey, resolve_bucket_region};
use object_store::azure::MicrosoftAzureBuilder;
use object_store::gcp::GoogleCloudStorageBuilder;
use object_store::http::HttpBuilder;
use object_store::{BackoffConfig, ClientOptions, ObjectStore, RetryConfig};

use super::Cloud;
use super::credentials::AwsSettings;
use super::errors::explain;
use crate::error::{Error, Result};
use crate::store::access::as_url;

/// A URL, as the store that has it and its key there.
#[derive(Clone)]
pub(super) struct Place {
    pub store: Arc<dyn ObjectStore>,
    /// Up to the key.
    pub root: String,
    pub key: String,
    /// A link is one object, whose store has nothing else and can't be listed.
    pub is_link: bool,
}

impl Place {
    pub fn url(&self) -> String {
        if self.key.is_empty() { self.root.clone() } else { format!("{}/{}", self.root, self.key) }
    }

    pub fn at(&self, key: impl Into<String>) -> Self {
        Self { key: key.into(), ..self.clone() }
    }

    pub fn child(&self, name: &str) -> Self {
        self.at(if self.key.is_empty() { name.into() } else { format!("{}/{name}", self.key) })
    }

    pub fn path(&self) -> Result<object_store::path::Path> {
        object_store::path::Path::parse(&self.key).map_err(|_| {
            Error::new("this key has an empty part, . or .., or a control code").hint("Check the URL.")
        })
    }
}

impl Cloud {
    pub(super) fn locate(self: &Arc<Self>, url: &str) -> Result<Place> {
        let (scheme, rest) = as_url(url).ok_or_else(|| Error::new("this is no URL"))?;
        let (scheme, (bucket, key)) =
            (scheme.to_ascii_lowercase(), rest.split_once('/').unwrap_or((rest, "")));
        if let "http" | "https" = &*scheme {
            let builder = HttpBuilder::new()
                .with_url(url)
                .with_client_options(client_options("HTTP_"))
                .with_retry(retries());
            return Ok(Place {
                store: Arc::new(builder.build().map_err(explain)?),
                root: url.into(),
                key: String::new(),
                is_link: true,
            });
        }
        if crate::store::without_secrets(url) != url {
            return Err(Error::new("a bucket's URL takes no key or signature")
                .hint("Put those in the environment, or give a signed https:// link."));
        }
        let root = format!("{scheme}://{bucket}");
        let known = self.buckets.lock().unwrap_or_else(PoisonError::into_inner).get(&root).cloned();
        let store = match known {
            Some(store) => store,
            None => self.start(connect(scheme, bucket.into(), self.is_unsigned)).wait()?,
        };
        self.buckets.lock().unwrap_or_else(PoisonError::into_inner).insert(root.clone(), store.clone());
        Ok(Place { store, root, key: key.trim_end_matches('/').into(), is_link: false })
    }
}

async fn connect(scheme: String, bucket: String, is_unsigned: bool) -> Result<Arc<dyn ObjectStore>> {
    Ok(match &*scheme {
        "s3" | "s3a" => {
            Arc::new(s3(&bucket, is_unsigned).await.with_retry(retries()).build().map_err(explain)?)
        }
        "gs" | "gcs" => {
            let mut builder = GoogleCloudStorageBuilder::from_env().with_bucket_name(bucket);
            if is_unsigned {
                builder = builder.with_skip_signature(true);
            }
            Arc::new(
                builder
                    .with_client_options(client_options("GOOGLE_"))
                    .with_retry(retries())
                    .build()
                    .map_err(explain)?,
            )
        }
        "az" | "azure" | "abfs" | "abfss" => {
            let mut builder = MicrosoftAzureBuilder::from_env().with_url(format!("{scheme}://{bucket}"));
            if is_unsigned {
                builder = builder.with_skip_signature(true);
            }
            let store = builder.with_client_options(client_options("AZURE_")).with_retry(retries()).build();
            Arc::new(store.map_err(|error| {
                explain(error).hint("Set AZURE_STORAGE_ACCOUNT_NAME, and a key or a token.")
            })?)
        }
        _ => {
            return Err(Error::new(format!("{scheme}:// is not read"))
                .hint("The schemes are s3://, gs://, az://, abfss://, http:// and https://."));
        }
    })
}

async fn s3(bucket: &str, is_unsigned: bool) -> AmazonS3Builder {
    let (settings, mut options) = (AwsSettings::load().await, client_options("AWS_"));
    let mut builder =
        AmazonS3Builder::from_env().with_bucket_name(bucket).with_credentials(settings.credentials);
    let own = [AmazonS3ConfigKey::S3Endpoint, AmazonS3ConfigKey::Endpoint]
        .iter()
        .find_map(|key| builder.get_config_value(key));
    let mut region = settings.region;
    match own.or(settings.endpoint) {
        Some(endpoint) => {
            // Loading them takes longer than a small object does.
            options = options.with_no_system_certificates(endpoint.starts_with("http://"));
            builder = builder.with_endpoint(endpoint);
        }
        // A bucket answers only in its own region, whichever is configured.
        None => region = resolve_bucket_region(bucket, &options).await.unwrap_or(region),
    }
    if is_unsigned {
        builder = builder.with_skip_signature(true);
    }
    builder.with_region(region).with_client_options(options)
}

/// A transfer may take any time while bytes keep coming. Variables such as `AWS_READ_TIMEOUT` come last.
fn client_options(prefix: &str) -> ClientOptions {
    let mut options = ClientOptions::new()
        // Only an endpoint or a link that the user wrote so is plain HTTP.
        .with_allow_http(true)
        .with_timeout_disabled()
        .with_connect_timeout(Duration::from_secs(5))
        .with_read_timeout(Duration::from_secs(15));
    for (name, value) in std::env::vars_os() {
        let key = name.to_str().and_then(|name| name.strip_prefix(prefix)?.to_lowercase().parse().ok());
        if let Some((key, value)) = key.zip(value.to_str()) {
            options = options.with_config(key, value);
        }
    }
    options
}

fn retries() -> RetryConfig {
    RetryConfig {
        backoff: BackoffConfig {
            init_backoff: Duration::from_millis(250),
            max_backoff: Duration::from_secs(2),
            ..BackoffConfig::default()
        },
        max_retries: 14,
        retry_timeout: Duration::from_secs(25),
    }
}
