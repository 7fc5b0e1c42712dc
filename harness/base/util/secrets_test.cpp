#include "util/secrets.hpp"

#include "fakes/test_support.hpp"

namespace torchrepro {
namespace {

TEST(Secrets, TheCredentialsOfAnyUrlAreRedacted) {
  EXPECT_EQ(redacted("x @ https://me:p@ss@host/a@b.whl"), "x @ https://****@host/a@b.whl");
  EXPECT_EQ(redacted("'git+https://ghp_token@host/x'"), "'git+https://****@host/x'");
  for (const char* plain : {"git+ssh://git@host/x", "https://host/x@v1", "https://host:80 a@b"})
    EXPECT_EQ(redacted(plain), plain);
}

TEST(Secrets, APasswordIsAlsoFoundAloneAndDecoded) {
  keep_credentials_secret("--index-url=https://me:long%2Fpassword@host/simple");
  EXPECT_EQ(redacted("long%2Fpassword, long/password"), "****, ****");
}

TEST(Secrets, ASecretIsFoundInPartsAndAsPythonPrintsIt) {
  keep_variable_secret("PEM", "first line\nsecond line");
  keep_variable_secret("HUB", "hf_AbCdEfGhIjKlMnOpQrStUvWxYz0123");
  keep_variable_secret("QUOTES", R"(both " and ' quotes)");
  keep_variable_secret("USE_AUTH", "true");
  EXPECT_EQ(redacted(R"(first line, hf_AbCdEfGhI...StUvWxYz0123, both " and \' quotes, true)"),
            "****, ****...****, ****, true");
}

TEST(Secrets, AVariablesValueIsRedactedUnlessItIsShortOrAPath) {
  keep_variable_secret("LICENCE", "a \"quoted\" value");
  keep_variable_secret("DB_PASSWORD", "q7Zx");
  keep_variable_secret("LEVEL", "INFO");
  keep_variable_secret("SEARCHED", "/usr/bin:/nowhere");
  EXPECT_EQ(redacted(R"(a "quoted" value, a \"quoted\" value, q7Zx)"), "****, ****, ****");
  EXPECT_EQ(redacted("INFO /usr/bin:/nowhere"), "INFO /usr/bin:/nowhere");
  EXPECT_TRUE(is_secret_variable("LEVEL"));
  EXPECT_TRUE(is_named_like_a_secret("AWS_SECRET_ACCESS_KEY"));
  EXPECT_FALSE(is_named_like_a_secret("TOKENIZERS_PARALLELISM"));
}

}  // namespace
}  // namespace torchrepro
