# The references' tests that apply and fail, each by its whole id. One that passes must leave this list.

tokenizers:
  - reason: There are no `async_` methods.
    tests:
      - tests/bindings/test_tokenizer.py::TestAsyncTokenizer::test_basic_encoding
      - tests/bindings/test_tokenizer.py::TestAsyncTokenizer::test_encode
      - tests/bindings/test_tokenizer.py::TestAsyncTokenizer::test_with_special_tokens
      - tests/bindings/test_tokenizer.py::TestAsyncTokenizer::test_with_truncation_padding
      - tests/bindings/test_tokenizer.py::TestAsyncTokenizer::test_various_input_formats
      - tests/bindings/test_tokenizer.py::TestAsyncTokenizer::test_error_handling
      - tests/bindings/test_tokenizer.py::TestAsyncTokenizer::test_concurrency
      - tests/bindings/test_tokenizer.py::TestAsyncTokenizer::test_decode
      - tests/bindings/test_tokenizer.py::TestAsyncTokenizer::test_large_batch
      - tests/bindings/test_tokenizer.py::TestAsyncTokenizer::test_numpy_inputs
      - tests/bindings/test_tokenizer.py::TestAsyncTokenizer::test_async_methods_existence
  - reason: A tokenizer's components cannot be read as attributes.
    tests:
      - tests/bindings/test_tokenizer.py::TestTokenizer::test_setting_to_none
      - tests/implementations/test_base_tokenizer.py::TestBaseTokenizer::test_get_set_components
      - tests/test_freethreaded.py::TestEncodeUnderConcurrentSetters::test_concurrent_setters_no_lock_poisoning
  - reason: The `repr` and `str` of a tokenizer do not spell out its pipeline.
    tests:
      - tests/bindings/test_tokenizer.py::TestTokenizerRepr::test_repr
      - tests/bindings/test_tokenizer.py::TestTokenizerRepr::test_repr_complete
      - tests/test_serialization.py::TestSerialization::test_str_big
      - tests/test_serialization.py::TestSerialization::test_repr_str
  - reason: The `repr` of an AddedToken has single quotes, where the reference has double ones.
    tests:
      - tests/bindings/test_tokenizer.py::TestAddedToken::test_instantiate_with_content_only
  - reason: '`Encoding.words` gives no DeprecationWarning.'
    tests:
      - tests/bindings/test_tokenizer.py::TestTokenizer::test_encode
  - reason: Pairs in a numpy array are refused, and the test then asks for the reference's wording of each TypeError.
    tests:
      - tests/bindings/test_tokenizer.py::TestTokenizer::test_encode_formats
  - reason: It asks for the reference's wording of the error.
    tests:
      - tests/bindings/test_encoding.py::TestEncoding::test_invalid_truncate_direction

tiktoken:
  - reason: A surrogate is an error on purpose, where tiktoken joins a pair and replaces a lone one.
    tests:
      - tests/test_encoding.py::test_encode_surrogate_pairs
