package io.github.redislock.sample;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.testkit.Io;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Checks that the manual quotes messages which the library has, and that its links lead somewhere. */
class ManualTest {

    private static final Path DOCS = Path.of(System.getProperty("docs.directory"));
    private static final Path ROOT = DOCS.getParent();

    private static final Pattern FIRST_CELL = Pattern.compile("(?m)^\\| (.+?) \\|");
    private static final Pattern CODE_SPAN = Pattern.compile("`(.+?)`");
    private static final Pattern STRING_LITERAL = Pattern.compile("\"((?:[^\"\\\\\\n]++|\\\\.)*+)\"");
    private static final Pattern LOCAL_LINK = Pattern.compile("]\\((?!https?:|mailto:)([^)\\s]+)\\)");
    private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.+)$");

    /** A message is a code span in the first column of a table, with an ellipsis for each part that varies. */
    @Test
    void troubleshootingQuotesRealMessages() {
        String literals = Stream.of("redis-lock-core", "redis-lock-spring-boot-starter")
                .flatMap(module -> files(ROOT.resolve(module).resolve("src/main"), ".java").stream())
                .map(file -> read(file).replaceAll("\"\\s*\\+\\s*\"", ""))
                .flatMap(source -> find(STRING_LITERAL, source))
                .collect(joining("\n"));
        List<String> quoted = find(FIRST_CELL, read(DOCS.resolve("troubleshooting.md")))
                .flatMap(cell -> find(CODE_SPAN, cell))
                .flatMap(message -> Stream.of(message.split("…")))
                .map(String::strip)
                .toList();

        assertThat(quoted)
                .isNotEmpty()
                .filteredOn(words -> !literals.contains(words))
                .as("quoted in troubleshooting.md, but in no message")
                .isEmpty();
    }

    @Test
    void everyLinkLeadsToAFileAndAHeading() {
        List<Link> links = Stream.concat(
                        Stream.of(ROOT.resolve("README.md"), ROOT.resolve("CHANGELOG.md")), files(DOCS, ".md").stream())
                .flatMap(page -> find(LOCAL_LINK, prose(page)).map(target -> new Link(page, target)))
                .toList();

        assertThat(links).isNotEmpty().filteredOn(Link::isBroken).isEmpty();
    }

    private record Link(Path page, String target) {

        boolean isBroken() {
            String[] parts = target.split("#", 2);
            Path file = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
            return !Files.exists(file) || (parts.length == 2 && anchors(file).noneMatch(parts[1]::equals));
        }
    }

    /** Names headings as GitHub does. */
    private static Stream<String> anchors(Path page) {
        return find(HEADING, prose(page))
                .map(heading -> heading.toLowerCase(Locale.ROOT)
                        .replaceAll("[^\\w -]", "")
                        .replace(' ', '-'));
    }

    private static String prose(Path page) {
        return read(page).replaceAll("(?s)```.*?```", "");
    }

    private static Stream<String> find(Pattern pattern, String text) {
        return pattern.matcher(text).results().map(match -> match.group(1));
    }

    private static List<Path> files(Path directory, String ending) {
        return Io.get(() -> {
            try (Stream<Path> all = Files.walk(directory)) {
                return all.filter(file -> file.toString().endsWith(ending)).toList();
            }
        });
    }

    private static String read(Path file) {
        return Io.get(() -> Files.readString(file));
    }
}
