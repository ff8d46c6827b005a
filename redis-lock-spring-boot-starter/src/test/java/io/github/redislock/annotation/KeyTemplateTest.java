package io.github.redislock.annotation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import reactor.core.publisher.Mono;

/** A template gives the key that its author meant, or is refused. */
class KeyTemplateTest {

    public record Order(long id, Object part) {}

    interface Service {
        void m(long id, Order order, Mono<String> later, Map<String, String> map, Object any);
    }

    private final Method method = Service.class.getMethods()[0];

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            order:{id}                  | Write #{#id}
            order:{order.id}            | Write #{#order}
            order:{#id}                 | Write #{#id}
            order:$id                   | Write #{#id}
            order:#idd                  | as plain text
            #root.args[0]               | as plain text
            'order'                     | quoted
            order:%s                    | format string
            order:{0}                   | format string
            order:${id}                 | placeholder
            #{'${app}' + #id}           | placeholder
            #{'order:#id'}              | inside the quotes
            #{@missing.id()}            | no such bean
            #{T(System).nanoTime()}     | may read only
            #{#id = 1}                  | may read only
            order:#{#order.idd}         | does not have
            order:#{#later}             | names no one thing
            order:#{#map}               | names no one thing
            a:#{#id}, b:#{#order.id}    | two keys
            "order:#{#id} "             | space
            """)
    void aMistakeIsRefusedAtStartUp(String template, String words) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> parse(template))
                .withMessageContainingAll(template, words);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            order:{#{#id}}              | order:{1}
            {order}:#{#order.id}        | {order}:2
            cell:#{#id},#{#order.id}    | cell:1,2
            Service#m                   | Service#m
            chat:#{'#general'}          | chat:#general
            #{#map['a']}                | b
            """)
    void whatOnlyLooksLikeOneIsKept(String template, String key) {
        assertThat(parse(template).keys(arguments(""))).containsExactly(key);
    }

    @Test
    void aValueWhoseTextIsNoNameFailsTheCall() {
        for (Object value :
                List.of(new Order(1, new Object()), Mono.just(1), Map.of(), Stream.empty(), List.of(List.of(1)))) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> parse("k:#{#any}").keys(arguments(value)))
                    .withMessageContaining("#any");
        }
        assertThat(parse("#{#any}").keys(arguments("a.Bob@deadbeef"))).containsExactly("a.Bob@deadbeef");
    }

    private KeyTemplate parse(String template) {
        return KeyTemplate.parse(template, Parameters.of(method, new DefaultListableBeanFactory()), text -> text);
    }

    private static Object[] arguments(Object any) {
        return new Object[] {1L, new Order(2, ""), Mono.empty(), Map.of("a", "b"), any};
    }
}
