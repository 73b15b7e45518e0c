//! The live files of a Delta table. The kernel replays the log, and our own reader reads the data.

use std::path::Path;
use std::sync::Arc;

use delta_kernel::scan::state::ScanFile;
use delta_kernel::schema::{DataType, StructType};
use delta_kernel::table_features::ColumnMappingMode;
use delta_kernel::{Engine, KernelError, Snapshot};
use delta_kernel_default_engine::DefaultEngine;
use delta_kernel_default_engine::executor::tokio::TokioMultiThreadExecutor;
use object_store::ObjectStore;
use object_store::local::LocalFileSystem;
use percent_encoding::percent_decode_str;
use url::Url;

use super::Cloud;
use super::buckets::Place;
use super::errors::{explain, scrubbed};
use super::objects::{Found, Version};
use crate::error::{Error, Result};
use crate::store::table_file::{TableColumn, TableFile};
use crate::store::{Access, HiveKey, Object};

struct Log {
    files: Vec<ScanFile>,
    columns: Vec<TableColumn>,
    /// The names of those that it is partitioned by.
    partitioned_by: Vec<String>,
}

pub(in crate::store) fn list_local_table(folder: &Path, access: &Access) -> Result<Vec<Object>> {
    let (cloud, whole) = (Cloud::of(access)?, folder.canonicalize()?);
    let root =
        Url::from_directory_path(&whole).map_err(|()| Error::new("this path can't be written as a URL"))?;
    let object = |url: &Url, size| {
        let Ok(path) = url.to_file_path() else { return remote_file(&cloud, url, size) };
        let path = path.strip_prefix(&whole).map_or(path.clone(), |inner| folder.join(inner));
        let lost =
            |error| Error::from(error).hint("The table's log lists it. That version may have been vacuumed.");
        let metadata = path.metadata().map_err(|error| lost(error).in_file(&path.to_string_lossy()))?;
        Ok(Object::from_path(path, &metadata, true))
    };
    list_table(
        &cloud,
        (Arc::new(LocalFileSystem::new()), root),
        &folder.to_string_lossy(),
        access.table_version,
        object,
    )
}

pub(super) fn list_remote_table(
    cloud: &Arc<Cloud>,
    folder: &Place,
    version: Option<u64>,
) -> Result<Vec<Object>> {
    let mut root = Url::parse(&folder.root).map_err(|_| Error::new("this is no valid URL"))?;
    if let Ok(mut parts) = root.path_segments_mut() {
        parts.pop_if_empty().extend(folder.key.split_terminator('/')).push("");
    }
    list_table(cloud, (folder.store.clone(), root), &folder.url(), version, |url, size| {
        remote_file(cloud, url, size)
    })
}

/// A table's files are never rewritten, so a size is version enough.
fn remote_file(cloud: &Arc<Cloud>, url: &Url, size: u64) -> Result<Object> {
    let place = cloud.locate(&percent_decode_str(url.as_str()).decode_utf8_lossy())?;
    if place.is_link {
        return Err(Error::new("the table's log points to a file on a web server"));
    }
    Ok(cloud.object(place, Found::Ranged(Version { size, tag: None, modified: None }, Vec::new()), true))
}

fn list_table(
    cloud: &Arc<Cloud>,
    (store, root): (Arc<dyn ObjectStore>, Url),
    name: &str,
    version: Option<u64>,
    object: impl Fn(&Url, u64) -> Result<Object>,
) -> Result<Vec<Object>> {
    let executor = Arc::new(TokioMultiThreadExecutor::new(cloud.handle.clone()));
    let engine: Arc<dyn Engine> =
        Arc::new(DefaultEngine::builder(store).with_task_executor(executor).build());
    let (of_log, at) = (engine.clone(), root.clone());
    let Log { mut files, mut columns, partitioned_by } =
        in_kernel(cloud, move || read_log(&*of_log, &at, version))?;
    if files.is_empty() {
        return Err(
            Error::new("this version of the Delta table has no rows").hint("Check the step that wrote it.")
        );
    }
    // The log is replayed from its end, and rows are best in the order in which they came.
    files.sort_by(|a, b| (a.modification_time, &a.path).cmp(&(b.modification_time, &b.path)));
    let partitions: Vec<_> = columns.extract_if(.., |column| partitioned_by.contains(&column.name)).collect();
    let columns: Arc<[TableColumn]> = columns.into();
    let in_table = |file: ScanFile| {
        let url =
            root.join(&file.path).map_err(|_| Error::new("the table's log has a path that is no URL"))?;
        let key = |column: &TableColumn| HiveKey {
            name: column.name.clone(),
            is_text: column.is_text,
            value: file
                .partition_values
                .get(&column.name_in_files)
                .filter(|value| !value.is_empty())
                .cloned(),
        };
        let partition = partitions.iter().map(key).collect();
        let (cloud, deletions) =
            (cloud.clone(), Arc::new((file.dv_info.clone(), engine.clone(), root.clone())));
        let deleted = move || {
            let deletions = deletions.clone();
            in_kernel(&cloud, move || {
                Ok(deletions.0.get_row_indexes(&*deletions.1, &deletions.2)?.unwrap_or_default())
            })
        };
        let deleted = file.dv_info.has_vector().then(|| Arc::new(deleted) as _);
        Ok(object(&url, file.size as u64)?.in_table(
            name,
            partition,
            TableFile { columns: columns.clone(), deleted },
        ))
    };
    files.into_iter().map(in_table).collect()
}

/// The kernel blocks, so it gets a thread of its own, and an interrupt need not wait for it.
fn in_kernel<T: Send + 'static>(
    cloud: &Arc<Cloud>,
    work: impl FnOnce() -> Result<T, KernelError> + Send + 'static,
) -> Result<T> {
    let task = cloud.handle.spawn_blocking(work);
    let outcome = async move {
        task.await.map_err(|_| Error::damaged("its Delta log can't be read"))?.map_err(of_kernel)
    };
    cloud.start(outcome).wait()
}

fn of_kernel(error: KernelError) -> Error {
    match error {
        KernelError::Backtraced { source, .. } => of_kernel(*source),
        KernelError::ObjectStore(error) => explain(error),
        KernelError::Unsupported(feature) => {
            Error::new(format!("the Delta table needs what regscore can't honour ({feature})"))
                .hint("Read it with the engine that wrote it, and pass the frame to regscore in Python.")
        }
        other => Error::new(format!("the Delta table can't be read: {}", scrubbed(&other.to_string())))
            .hint("Check that its log is whole, and that it has the version that was asked for."),
    }
}

fn read_log(engine: &dyn Engine, root: &Url, version: Option<u64>) -> Result<Log, KernelError> {
    let mut builder = Snapshot::builder_for(root);
    if let Some(version) = version {
        builder = builder.at_version(version);
    }
    let snapshot = builder.build(engine)?;
    let (mut columns, configuration) = (Vec::new(), snapshot.table_configuration());
    add_columns(&snapshot.schema(), ["", ""], configuration.column_mapping_mode(), &mut columns);
    let partitioned_by = configuration.metadata().partition_columns().into();
    let mut files = Vec::new();
    for part in snapshot.scan_builder().without_row_transforms().build()?.scan_metadata(engine)? {
        files = part?.visit_scan_files(files, Vec::push)?;
    }
    Ok(Log { files, columns, partitioned_by })
}

/// `above` is how the struct's own name starts those of its fields: in the table, and in the files.
fn add_columns(
    schema: &StructType,
    above: [&str; 2],
    mode: ColumnMappingMode,
    columns: &mut Vec<TableColumn>,
) {
    for field in schema.fields() {
        let (name, name_in_files) =
            (format!("{}{}", above[0], field.name()), format!("{}{}", above[1], field.physical_name(mode)));
        match field.data_type() {
            DataType::Struct(inner) => {
                add_columns(inner, [&format!("{name}."), &format!("{name_in_files}.")], mode, columns)
            }
            _ => columns.push(TableColumn {
                name,
                name_in_files,
                is_text: *field.data_type() == DataType::STRING,
                id: field.column_mapping_id().filter(|_| mode == ColumnMappingMode::Id),
            }),
        }
    }
}
