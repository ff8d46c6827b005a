package io.github.redislock.benchmark;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Turns results into Markdown tables and an SVG chart. */
final class Report {

    private static final Set<Workload> CHARTED =
            EnumSet.of(Workload.OWN_KEYS, Workload.HOT, Workload.HOT_PROCESSES, Workload.CLUSTER, Workload.REPLICATED);

    private Report() {}

    static String tables(Map<Workload, Map<Contender, Result>> results) {
        return results.entrySet().stream()
                .map(entry -> table(entry.getKey(), entry.getValue()))
                .collect(Collectors.joining());
    }

    static String table(Workload workload, Map<Contender, Result> rows) {
        boolean mixed = workload.contenders.contains(Contender.OURS_BESIDE_BARE);
        boolean shares = workload.clients > 1;
        StringBuilder text = new StringBuilder(
                "### " + workload.title + "\n\n| | Per second | Against the first | p99 ms | Redis CPU µs |");
        text.append(!shares ? "" : mixed ? " Our share |" : " Least share |")
                .append("\n|---|---:|---:|---:|---:|")
                .append(shares ? "---:|\n" : "\n");
        double first =
                rows.values().stream().mapToDouble(Result::rate).findFirst().orElse(0);
        rows.forEach((contender, result) -> text.append(String.format(
                        Locale.ROOT,
                        "| %s | %,.0f | %.2f | %.2f | %,.0f |",
                        contender.label,
                        result.rate(),
                        result.rate() / first,
                        result.p99(),
                        result.cpuMicrosEach()))
                .append(
                        shares
                                ? String.format(
                                        Locale.ROOT, " %.0f%% |\n", mixed ? result.firstShare() : result.leastShare())
                                : "\n"));
        return text.append('\n').toString();
    }

    static String chart(Map<Workload, Map<Contender, Result>> results) {
        List<String> rows = new ArrayList<>();
        results.forEach((workload, bars) -> {
            if (CHARTED.contains(workload) && !bars.isEmpty()) {
                rows.add(
                        "<text x='10' y='13' font-weight='bold'>" + workload.title + " (acquisitions a second)</text>");
                double best =
                        bars.values().stream().mapToDouble(Result::rate).max().orElseThrow();
                bars.forEach((contender, result) -> rows.add(bar(contender, result.rate(), best)));
                rows.add("");
            }
        });
        StringBuilder svg = new StringBuilder(
                "<svg xmlns='http://www.w3.org/2000/svg' width='700' height='" + (rows.size() * 18 + 10)
                        + "' font-family='sans-serif' font-size='12'>\n<rect width='100%' height='100%' fill='white'/>\n");
        for (int i = 0; i < rows.size(); i++) {
            svg.append("<g transform='translate(0 " + (i * 18 + 8) + ")'>" + rows.get(i) + "</g>\n");
        }
        return svg.append("</svg>\n").toString();
    }

    private static String bar(Contender contender, double rate, double best) {
        long width = Math.round(420 * rate / best);
        return String.format(
                Locale.ROOT,
                "<text x='195' y='13' text-anchor='end'>%s</text><rect x='200' y='2' width='%d' height='14' fill='%s'/><text x='%d' y='13'>%,.0f</text>",
                contender.label,
                width,
                contender.name().startsWith("OURS") ? "#c6302b" : "#9aa5b1",
                205 + width,
                rate);
    }
}
