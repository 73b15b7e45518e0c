//! The footer, with the slips of some writers mended, and with the types that only its metadata has.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_schema::{DataType, Field, Fields, Schema, TimeUnit};
use base64::Engine;
use jiter::JsonValue;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::arrow::{ARROW_SCHEMA_META_KEY, parquet_to_arrow_schema};
use parquet::basic::{ConvertedType, Type as Physical};
use parquet::file::metadata::{
    FileMetaData, ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader, ParquetStatisticsPolicy,
};
use parquet::schema::types::{SchemaDescriptor, Type};

use super::pages::PageBytes;
use crate::arrays::{EXTENSION_NAME, PANDAS_PERIOD, PARQUET_INTERVAL};
use crate::error::Result;
use crate::store::FileBytes;

const SPARK_SCHEMA_KEY: &str = "org.apache.spark.sql.parquet.row.metadata";

pub(super) fn read(bytes: &Arc<FileBytes>, with_statistics: bool) -> Result<ArrowReaderMetadata> {
    let ranges =
        if with_statistics { ParquetStatisticsPolicy::KeepAll } else { ParquetStatisticsPolicy::SkipAll };
    let options = ParquetMetaDataOptions::new()
        .with_column_stats_policy(ranges)
        .with_size_stats_policy(ParquetStatisticsPolicy::SkipAll)
        .with_encoding_stats_policy(ParquetStatisticsPolicy::SkipAll);
    let footer = ParquetMetaDataReader::new()
        .with_metadata_options(Some(options))
        .parse_and_finish(&PageBytes::new(bytes, None))?;
    let footer = without_false_dictionaries(footer)?;

    // The writer's Arrow schema as a whole would ask for dictionaries and views, which only cost time here.
    let mut options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let leaves = footer.file_metadata().schema_descr().columns();
    let may_be_times =
        |physical| matches!(physical, Physical::INT64 | Physical::INT96 | Physical::FIXED_LEN_BYTE_ARRAY);
    if !leaves.iter().any(|leaf| may_be_times(leaf.physical_type())) {
        return Ok(ArrowReaderMetadata::try_new(Arc::new(footer), options)?);
    }
    let stored = footer.file_metadata().schema_descr_ptr();
    let footer = with_intervals_as_bytes(footer)?;
    let plain = parquet_to_arrow_schema(footer.file_metadata().schema_descr(), None)?;
    let typed = with_times(plain.fields(), stored.root_schema(), &declared_fields(footer.file_metadata()));
    if typed != *plain.fields() {
        options = options.with_schema(Arc::new(Schema::new(typed)));
    }
    Ok(ArrowReaderMetadata::try_new(Arc::new(footer), options)?)
}

/// Some writers give a column that has no dictionary the offset 0 for one.
fn without_false_dictionaries(footer: ParquetMetaData) -> Result<ParquetMetaData> {
    let mut builder = footer.into_builder();
    let mut groups = builder.take_row_groups();
    for chunk in groups.iter_mut().flat_map(|group| group.columns_mut()) {
        if chunk.dictionary_page_offset().is_some_and(|offset| offset <= 0) {
            *chunk = chunk.clone().into_builder().set_dictionary_page_offset(None).build()?;
        }
    }
    Ok(builder.set_row_groups(groups).build())
}

fn is_interval(stored: &Type) -> bool {
    stored.is_primitive() && stored.get_basic_info().converted_type() == ConvertedType::INTERVAL
}

/// The library would drop an interval's months.
fn with_intervals_as_bytes(footer: ParquetMetaData) -> Result<ParquetMetaData> {
    let file = footer.file_metadata();
    if !file.schema().get_fields().iter().any(|field| is_interval(field)) {
        return Ok(footer);
    }
    let mut fields = file.schema().get_fields().to_vec();
    for field in fields.iter_mut().filter(|field| is_interval(field)) {
        let bytes =
            Type::primitive_type_builder(field.name(), Physical::FIXED_LEN_BYTE_ARRAY).with_length(12);
        *field = Arc::new(bytes.with_repetition(field.get_basic_info().repetition()).build()?);
    }
    let root = Type::group_type_builder(file.schema().name()).with_fields(fields).build()?;
    let file = FileMetaData::new(
        file.version(),
        file.num_rows(),
        file.created_by().map(String::from),
        file.key_value_metadata().cloned(),
        Arc::new(SchemaDescriptor::new(Arc::new(root))),
        file.column_orders().cloned(),
    );
    Ok(ParquetMetaData::new(file, footer.into_builder().take_row_groups()))
}

/// The fields as the writer knew them, as far as it says.
fn declared_fields(file: &FileMetaData) -> Fields {
    let value =
        |key: &str| file.key_value_metadata()?.iter().find(|entry| entry.key == key)?.value.as_deref();
    let by_arrow = || {
        let encoded = base64::engine::general_purpose::STANDARD.decode(value(ARROW_SCHEMA_META_KEY)?).ok()?;
        Some(arrow_ipc::convert::try_schema_from_ipc_buffer(&encoded).ok()?.fields)
    };
    by_arrow().or_else(|| spark_durations(value(SPARK_SCHEMA_KEY)?)).unwrap_or_default()
}

/// Spark stores its day-time intervals as bare microseconds.
fn spark_durations(schema: &str) -> Option<Fields> {
    fn member<'a>(object: &'a JsonValue<'a>, name: &str) -> Option<&'a JsonValue<'a>> {
        let JsonValue::Object(members) = object else { return None };
        members.iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }
    memchr::memmem::find(schema.as_bytes(), b"\"interval ")?;
    let schema = JsonValue::parse(schema.as_bytes(), false).ok()?;
    let JsonValue::Array(fields) = member(&schema, "fields")? else { return None };
    let duration = |field| match (member(field, "name")?, member(field, "type")?) {
        (JsonValue::Str(name), JsonValue::Str(kind)) if kind.starts_with("interval ") => {
            Some(Field::new(&**name, DataType::Duration(TimeUnit::Microsecond), true))
        }
        _ => None,
    };
    Some(fields.iter().filter_map(duration).collect())
}

fn values_of(declared: &DataType) -> &DataType {
    if let DataType::Dictionary(_, values) = declared { values } else { declared }
}

/// `plain` is what the group `stored` reads as by Parquet's own types. Those have no durations,
/// periods or zones.
fn with_times(plain: &Fields, stored: &Type, declared: &Fields) -> Fields {
    let declared: HashMap<_, _> = declared.iter().map(|field| (field.name(), field)).collect();
    let mut fields = Vec::new();
    for (plain, stored) in plain.iter().zip(stored.get_fields()) {
        let (mut field, declared) = (Field::clone(plain), declared.get(plain.name()));
        let is_int96 = stored.is_primitive() && stored.get_physical_type() == Physical::INT96;
        match (plain.data_type(), declared.map(|declared| values_of(declared.data_type()))) {
            (DataType::Struct(children), Some(DataType::Struct(declared))) => {
                field.set_data_type(DataType::Struct(with_times(children, stored, declared)));
            }
            (DataType::Struct(children), _) => {
                field.set_data_type(DataType::Struct(with_times(children, stored, &Fields::empty())))
            }
            // In microseconds, since nanoseconds reach only the year 2262.
            (DataType::Timestamp(..), declared) if is_int96 => {
                let zone = if let Some(DataType::Timestamp(_, zone)) = declared {
                    zone.clone()
                } else {
                    Some("UTC".into())
                };
                field.set_data_type(DataType::Timestamp(TimeUnit::Microsecond, zone));
            }
            (DataType::Timestamp(unit, Some(_)), Some(DataType::Timestamp(_, zone @ Some(_)))) => {
                field.set_data_type(DataType::Timestamp(*unit, zone.clone()));
            }
            (DataType::Int64, Some(duration @ DataType::Duration(_))) => {
                field.set_data_type(duration.clone())
            }
            (
                DataType::List(item),
                Some(
                    DataType::List(declared)
                    | DataType::LargeList(declared)
                    | DataType::FixedSizeList(declared, _),
                ),
            ) if *item.data_type() == DataType::Int64
                && matches!(declared.data_type(), DataType::Duration(_)) =>
            {
                field.set_data_type(DataType::List(
                    Field::clone(item).with_data_type(declared.data_type().clone()).into(),
                ));
            }
            (DataType::FixedSizeBinary(12), _) if is_interval(stored) => {
                field = field.with_metadata(HashMap::from([(
                    EXTENSION_NAME.to_string(),
                    PARQUET_INTERVAL.to_string(),
                )]));
            }
            _ => {}
        }
        if let Some(declared) = declared
            && declared.metadata().get(EXTENSION_NAME).is_some_and(|name| name == PANDAS_PERIOD)
        {
            field.set_metadata(declared.metadata().clone());
        }
        fields.push(field);
    }
    fields.into()
}
