# Ordinary text, written for this project. The small models were trained on it.
cases:
  - id: english
    catches: anything that a user would meet on the first day
    texts:
      - "Hello, world! The quick brown fox jumps over the lazy dog, and the dog doesn't mind."
      - "The lighthouse keeper's daughter kept a notebook of every ship that passed. She'd write the name, the flag and the hour, and when the fog was thick she wrote what she heard instead: a bell, a horn, men calling to one another across the water."
      - "I'm not sure they'll come. We've waited since 7:30, it's nearly 10 o'clock, and you're the only one who hasn't complained. \"Don't worry,\" he said, \"they've never missed a train before.\""
      - "A tokenizer turns text into numbers, and a model learns what those numbers mean. If the numbers change after training, nothing crashes; the model simply reads another text than the one that was written, and its answers get a little worse."
      - "In the morning the river had risen over the lower meadow. The farmers moved their cattle to the hill, counted them twice, and went back for the hay. By evening there was nothing to do but stand at the gate and watch the water."
      - "Preheat the oven to 220 °C (425 °F). Mix 500 g of flour with 1½ teaspoons of salt and 350 ml of water; leave it for 12–18 hours, then bake for 45 minutes. It costs about $1.25, or €1,10, a loaf."
      - "The committee considered the information available and concluded that the international agreement should be implemented gradually, beginning with the regions where transportation and communication are most difficult."
      - "WARNING: DO NOT OPEN THE VALVE WHILE THE PUMP IS RUNNING. IT'S UNDER PRESSURE, AND YOU'LL FLOOD THE ROOM."
      - "Navigators once found their way by a single star that does not move. They measured its height above the horizon with a wooden staff, and they knew how far north they were, though not how far east or west."
      - "There are three things to remember: first, that the measurement is never the thing measured; second, that an average hides more than it shows; and third, that whoever is reading the report would rather be doing something else."
      - "Her brother thought that learning another language was mostly a matter of listening. He listened to the radio while cooking, walking and falling asleep, and after a year he could understand the weather forecast perfectly and nothing else."
      - "“Well… hello,” said the stranger—rather coldly, I thought. ‘Hello’ was all that I could answer. The café was closing, and my naïve plan to hand over a résumé seemed unbelievable now."
      - "Order #20481 (placed 2019-03-07, 14:05:59) contains 3 items: 12 pencils, 100 envelopes and 1,000 sheets of paper. Write to orders@example.com or see https://example.org/help?topic=returns&lang=en."
      - "Chapter 1\n=========\n\nThe Beginning\n-------------\n\n  * one thing\n  * another thing...\n\n---\n\nWhat happened next?! Nobody knows.\n"
      - "The children were playing in the garden when it started raining, so they went into the house and built a town out of books, boxes and cushions, with a station, a hospital and a theatre that nobody was allowed to enter."
      - "Most of the work is not interesting. You read what other people have written, you try it, you find that it is wrong in some small way, and you write down how. Then somebody else reads what you have written."
  - id: multilingual
    catches: scripts, marks and multi-byte characters in running text
    texts:
      - "Der Leuchtturmwärter öffnete das Fenster und hörte über dem Wasser die Glocke. Größere Schiffe müssen außerhalb der Straße warten, bis der Nebel sich lichtet."
      - "L'été dernier, nous avons traversé la forêt à pied ; près du château, un garçon vendait des œufs et du pain. « Où allez-vous ? » demanda-t-il."
      - "¿Dónde está la estación? El niño señaló hacia la montaña y dijo que el tren llegaría mañana por la tarde. ¡Qué lástima!"
      - "As embarcações não saíram do porto porque a previsão era de tempestade, e os irmãos ficaram a consertar as redes."
      - "Wczoraj wieczorem żółta łódź wróciła do portu, choć wiatr był silny. Příští týden půjdeme přes řeku do města."
      - "İstanbul'da ılık bir sabah; çocuklar iskelede vapuru bekliyor, IŞIK denizin üstünde parlıyor."
      - "Người gác hải đăng thức dậy từ rất sớm để ghi lại tên những con tàu đi qua vịnh."
      - "Смотритель маяка каждое утро записывал в тетрадь названия кораблей, которые проходили мимо острова. Ещё он следил за погодой."
      - "Ο φύλακας του φάρου ανάβει το φως κάθε βράδυ. Ο ΔΡΟΜΟΣ προς το λιμάνι είναι στενός."
      - "يكتب حارس المنارة أسماء السفن كل صباح، ثم يشرب الشاي وينظر إلى البحر. مَرْحَبًا بِكُمْ ١٢٣"
      - "שומר המגדלור רושם בכל בוקר את שמות האוניות שעוברות ליד האי. שָׁלוֹם"
      - "प्रकाशस्तंभ का रखवाला हर सुबह जहाज़ों के नाम लिखता है और फिर समुद्र की ओर देखता है। १२३"
      - "বাতিঘরের প্রহরী প্রতিদিন সকালে জাহাজের নাম লেখেন। கடலில் ஒரு கப்பல் செல்கிறது."
      - "ผู้ดูแลประภาคารจดชื่อเรือทุกลำที่แล่นผ่านเกาะในตอนเช้า น้ำทะเลวันนี้ใสมาก"
      - "灯塔的看守人每天早上记下经过的船的名字。今天海上有雾，他只听见了钟声，没有看见船。我们明天再来。"
      - "灯台守は毎朝、通り過ぎる船の名前をノートに書きます。今日は霧が深くて、コーヒーを飲みながら待っています。"
      - "등대지기는 매일 아침 지나가는 배의 이름을 공책에 적습니다. 오늘은 안개가 짙어서 배가 보이지 않습니다."
      - "ზღვაზე გემი მიდის. Ծովում նավ կա։ መርከቡ በባሕር ላይ ነው። သင်္ဘော ပင်လယ်"
      - "We made it 🎉🎉 — thanks 👍🏽! Family: 👨‍👩‍👧, flags: 🇯🇵🇧🇷, love: ❤️ 😀"
  - id: code
    catches: indentation, operators and identifiers
    texts:
      - "def merge(left, right):\n    \"\"\"Return the sorted union.\"\"\"\n    result = []\n    while left and right:\n        if left[0] <= right[0]:\n            result.append(left.pop(0))\n        else:\n            result.append(right.pop(0))\n    return result + left + right\n"
      - "class Counter:\n    def __init__(self, start=0):\n        self._value = start\n\n    def __repr__(self):\n        return f\"Counter({self._value!r})\"\n\n\nif __name__ == '__main__':\n    print(Counter(10))\n"
      - "#include <stdio.h>\n\nint main(void) {\n\tfor (int i = 0; i < 0x10; ++i) {\n\t\tif (i % 2 != 0 && i >= 3) printf(\"%d\\n\", i << 1);\n\t}\n\treturn EXIT_SUCCESS; /* done */\n}\n"
      - "const getUserName = async (userId) => {\r\n  const response = await fetch(`/api/users/${userId}`);\r\n  return (await response.json())?.name ?? 'unknown'; // XMLHttpRequest is older\r\n};\r\n"
      - "<ul class=\"menu\">\n  <li><a href=\"/index.html\">Home &amp; away</a></li>\n  <li><s>old</s> <b>new</b></li>\n</ul>\n<!-- end -->"
      - "SELECT name, COUNT(*) AS total FROM ships WHERE year >= 1900 GROUP BY name ORDER BY total DESC;"
      - "{\"id\": 12345678, \"ratio\": -0.000125, \"tags\": [\"a\", \"b\"], \"next\": null}"
      - "# ----------------------------------------\n# ======== section ========\n# ****************\nfor f in ./data/*.txt; do\n        wc -l \"$f\" || exit 1\ndone\n\n\n\n| a | b |\n|---|---|\n| 8888 | 0000 |\n"
