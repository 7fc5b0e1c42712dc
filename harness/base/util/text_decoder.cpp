#include "util/text_decoder.hpp"

#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <array>

#include "util/error.hpp"

namespace torchrepro {

std::string TextDecoder::decode(std::string_view bytes, bool is_last) {
  static_assert(U_CHARSET_IS_UTF8, "ICU must read text that has no byte-order mark as UTF-8");
  UErrorCode status = U_ZERO_ERROR;
  if (!converter_) {
    const std::string start(bytes.substr(0, 8));
    int32_t mark = 0;
    const char* encoding = ucnv_detectUnicodeSignature(
        start.data(), static_cast<int32_t>(start.size()), &mark, &status);
    converter_.reset(ucnv_open(encoding, &status), ucnv_close);
    bytes.remove_prefix(mark);
  }
  std::string text;
  std::array<UChar, 32768> units{};
  icu::UnicodeString held;  // This is the first half of a surrogate pair, whose second is to come.
  const char* next = bytes.data();
  for (bool has_more = U_SUCCESS(status) != 0; has_more;
       has_more = status == U_BUFFER_OVERFLOW_ERROR) {
    status = U_ZERO_ERROR;
    UChar* end = units.data();
    ucnv_toUnicode(converter_.get(), &end, units.data() + units.size(), &next,
                   bytes.data() + bytes.size(), nullptr, static_cast<UBool>(is_last), &status);
    held.append(units.data(), static_cast<int32_t>(end - units.data()));
    const int32_t whole = held.length() - (U16_IS_LEAD(held[held.length() - 1]) ? 1 : 0);
    held.tempSubString(0, whole).toUTF8String(text);
    held.remove(0, whole);
  }
  if (U_FAILURE(status) != 0)
    throw UsageError(std::string("the text cannot be decoded: ") + u_errorName(status));
  return text;
}

std::string decode_text(std::string_view bytes) { return TextDecoder().decode(bytes, true); }

}  // namespace torchrepro
