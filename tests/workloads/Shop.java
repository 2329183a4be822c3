import java.io.InputStream;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.function.LongUnaryOperator;

/** Runs a known chain of methods for some milliseconds, or classes that it loads and drops. */
public class Shop {
    static long total;

    static long weigh(long x) {
        for (int i = 0; i < 20000; i++) // weigh
            x = x * 31 + (x >>> 7) + i; // weigh
        return x; // weigh
    }

    static long price(long x) {
        return weigh(x) + 1; // price
    }

    static long checkout(long x) {
        return price(x) + 1;
    }

    /** Only the milliseconds in which it runs count, so a busy machine gives as many samples. */
    static void repeat(LongUnaryOperator job, long milliseconds) {
        for (long last = 0; milliseconds > 0;) {
            total += job.applyAsLong(total);
            long now = System.nanoTime() / 1000000;
            milliseconds -= now == last ? 0 : 1;
            last = now;
        }
    }

    /** Each copy of this class gets its own number in the place of 0000. */
    public static class Plugin {
        public static long run0000(long x) {
            for (int i = 0; i < 4000000; i++)
                x = x * 31 + (x >>> 7) + i;
            return x;
        }
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass("Shop$Plugin", bytes, 0, bytes.length);
        }
    }

    /** The thread has the name of the method that it runs. */
    static void runPlugin(String template, String name) throws Exception {
        byte[] bytes = template.replace("run0000", name).getBytes(StandardCharsets.ISO_8859_1);
        Method method = new Loader().define(bytes).getMethod(name, long.class);
        Thread thread = new Thread(() -> {
            try {
                for (int i = 0; i < 6; i++)
                    method.invoke(null, total);
            } catch (ReflectiveOperationException failure) {
                throw new IllegalStateException(failure);
            }
        }, name);
        thread.start();
        thread.join();
    }

    public static void main(String[] arguments) throws Exception {
        long amount = Long.parseLong(arguments[1]);
        System.out.println("started");
        if (arguments[0].equals("chain"))
            repeat(Shop::checkout, amount);
        try (InputStream file = Shop.class.getResourceAsStream("Shop$Plugin.class")) {
            String template = new String(file.readAllBytes(), StandardCharsets.ISO_8859_1);
            for (int i = 0; arguments[0].equals("plugins") && i < amount; i++) {
                runPlugin(template, "run" + (1000 + i));
                System.gc();
            }
        }
    }
}
