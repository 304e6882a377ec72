"""The texts are model-written. ` | ` parts their sentences."""

import random
import unicodedata
from importlib import import_module

import pytest
import torch

from sentorder_torch.text import cue_kinds as kinds
from sentorder_torch.text import cue_patterns
from sentorder_torch.text.cues import pieces_and_cues
from tests.experts.test_cues import precedes

IN_ORDER = """\
一、准备材料。 | 二、一般先烧水。 | 十一、装盘。
（一）总则。 | （二）范围。 | （三）附则。
1、烧水。 | 2、下面。 | 10、装盘。
１．湯を沸かす。 | ２．麺を入れる。 | ３．盛る。
①湯を沸かす。 | ②にんじんを切る。 | ③盛る。
第一，价格太高。 | 第二，质量不好。 | 第三，没有售后。
一是成本高。 | 二是周期长。 | 三是人手少。
第一に、安い。 | 第二に、速い。 | 三つ目は味だ。
第一步，洗米。 | 第2步：加水。 | 步骤三：开火。
手順1 米を洗う。 | ステップ2：水を足す。 | 手順3 炊く。
第一天到了成都。 | 第二天看熊猫。 | 第三天回家。
1日目は雨だった。 | 2日目は晴れた。 | 10日目に帰った。
第一章 总则 | 第二章 范围 | 第十章 附则
（ア）氏名。 | （イ）住所。 | （ウ）電話。
一九四九年他出生。 | 1978年他上了大学。 | 二〇二四年他退休。
昭和64年に生まれた。 | 1995年に入学した。 | 令和元年に結婚した。
前221年，秦统一。 | 618年，唐朝建立。 | 民國38年迁台。
2024年1月30日开工。 | 2024年2月3日停工。 | 2024年2月十一日复工。
3月に着工した。 | 5月2日に止まった。 | 5月10日に再開した。
上午9点开门。 | 下午两点半开会。 | 晚上7:30关门。
午前9時に開く。 | 13時15分に止まった。 | 午後3時に戻った。
周一开会。 | 星期三出差。 | 周五回来。
月曜日に着いた。 | 水曜に会った。 | 金曜日に帰った。
1921년에 태어났다. | 1948년부터 서울에 살았다. | 2000년 3월에 죽었다.
기원전 57년에 세워졌다. | 기원전 18년에 옮겼다. | 935년에 망했다.
4월 6일 떠났다. | 4월 17일에 닿았다. | 6월에 돌아왔다.
오전 9시에 열었다. | 오후 2시 30분에 멈췄다. | 18시에 닫았다.
첫째, 싸다. | 둘째, 빠르다. | 세 번째로 맛있다.
1단계: 씻는다. | 2단계: 끓인다. | 3단계: 담는다.
가. 이름 | 나. 주소 | 다. 전화
첫날은 비가 왔다. | 둘째 날은 맑았다. | 5일째에 돌아왔다.
월요일에 왔다. | 수요일에 만났다. | 금요일에 갔다.
١. اغسل الأرز. | ٢. أضف الماء. | ١٠. قدمه.
١- اغسل الأرز. | ٢- أضف الماء. | ٣- قدمه.
أ) الاسم. | ب) العنوان. | ج) الهاتف.
أولاً: السعر. | ثانيًا، الجودة. | ثالثا: الخدمة.
الخطوة الأولى: اغسل. | الخطوة 2: اطبخ. | الخطوة الثالثة: قدم.
ولد عام ١٩٢١. | انتقل سنة 1948م إلى بيروت. | توفي في 3 مايو 2001.
بنيت عام 300 ق.م. | فتحت سنة 20 هـ. | رممت عام 1200 ميلادي.
ولد عام 1990. | تخرج عام 1433 هـ. | تزوج عام 1440هـ الموافق 2019م.
غادر في 30 حزيران. | وصل في ٢ يوليو. | عاد في 9 تشرين الأول.
فتح الساعة 9 صباحاً. | توقف الساعة 13:30. | أغلق الساعة 7 مساءً.
وصل يوم الإثنين. | عمل يوم الأربعاء. | غادر يوم الجمعة.
Năm 938, ông thắng trận. | Năm 1010 kinh đô dời đi. | Thành bị phá vào tháng 3 năm 1882.
Ngày 30 tháng 6, ông đi. | Ông đến vào ngày 2/7. | Ông về vào tháng Mười.
Bước 1: Vo gạo. | Bước 2: Thêm nước. | Bước 3: Nấu.
Thứ nhất, giá cao. | Thứ hai, hàng kém. | Thứ ba, giao chậm.
Cửa mở lúc 9 giờ sáng. | Máy dừng lúc 13h30. | Cửa đóng lúc 7 giờ tối.
Ông đến vào thứ Tư. | Ông họp vào thứ Sáu. | Ông về vào Chủ nhật.
Ia lahir pada 1921. | Tahun 1948 ia pindah. | Ia wafat pada 3 Mei 2001.
Pertama, cuci beras. | Kedua, tambah air. | Ketiga, masak.
Langkah pertama adalah mencuci. | Langkah 2: rebus. | Langkah ketiga: sajikan.
Toko buka pukul 09.30. | Mesin mati pukul 13.00 WIB. | Toko tutup pukul 21.
Ia tiba Rabu. | Ia bekerja pada hari Jumat. | Ia pulang hari Minggu.
Am 3. Mai kam er. | 5. Mai: Ruhetag. | 2. Okt. war Schluss.
Im März begann der Bau. | Ende Mai stand das Dach. | Im August zogen sie ein.
Erstens ist es teuer. | Zweitens dauert es. | Drittens fehlt Personal.
Um 9 Uhr kam er. | Um 14 Uhr aß er. | Um 18.30 Uhr ging er.
Am Montag kam er. | Am Mittwoch blieb er. | Freitag ging er.
Il part le 1er mai. | Il arrive le 3 mai. | Il revient en juin.
Il ouvre à 9 h. | Il s'arrête vers 14h30. | Il ferme à 7 heures du soir.
9h30 : accueil. | 12h - repas. | 14h15 Visite.
Premièrement, c'est cher. | En deuxième lieu, c'est lent. | Troisièmement, c'est laid.
Il arrive lundi. | Il parle mercredi. | Il part samedi.
Primero, lava el arroz. | En segundo lugar, hiérvelo. | Tercero, sírvelo.
Salió el día 30 de junio. | Llegó el día 2 de julio. | Volvió en agosto.
Llegó el lunes. | Habló el jueves. | Se fue el domingo.
Chegou na segunda-feira. | Falou na quinta-feira. | Partiu no sábado.
Saiu em 1º de maio. | Chegou a 3 de maio. | Voltou em junho.
Abriu às 9h. | Parou às 14h30. | Fechou às 18 horas.
Partì il 1° maggio. | Arrivò il 3 maggio. | Tornò il 2 giugno.
Primo, costa troppo. | In secondo luogo, è lento. | Terzo, è brutto.
Во-первых, дорого. | Во-вторых, долго. | В-третьих, некому.
а) имя; | б) адрес; | в) телефон.
В 988 году крестили Русь. | В январе 1703 года заложили город. | В мае 1703 г. его назвали.
В понедельник он приехал. | В среду он выступил. | В пятницу он уехал.
Шаг первый: промойте. | Шаг 2. Сварите. | Шаг третий: подайте.""".splitlines()
NO_CUES = """\
三、四天后他回来了。 | 一、二年级放假。
2、3日で治る。 | 1、2回は試した。
这座城有2000年的历史。 | 战争持续了1500年。 | 约1200年前有人定居。
1500年間続いた。 | 2000年以上の歴史がある。 | 300年かかった。
他工作了30年。 | 她等了5年。 | 全长1998米。 | 共有1875人。
工期是3个月。 | 保修6ヶ月。 | 휴가는 2개월이다.
五月天来了。 | 十月革命爆发了。
每年5月开花。 | 每年3月发芽。 | 农历8月15日赏月。
第一次世界大战很惨。 | 第二名是小王。 | 第三者不得干涉。
第二天他走了。 | 第二天她也走了。 | 第3步兵师到了。
他得了3点。 | 当n为5时成立。 | 一時は危なかった。 | 2時間かかる。 | 8点に増えた。
他一周三次去游泳。 | 每周一开会。 | 四周一片安静。
①は高い。 | ③の場合は安い。
1.5倍に増えた。 | 2.5キロ歩いた。
약 2000년 전에 세워졌다. | 1500년 동안 이어졌다. | 30년을 일했다.
회원은 1987명이다. | 값은 1500원이다.
둘째는 의사다. | 첫째 아들은 교사다. | 3시간 걸린다. | 2시즌을 뛰었다.
3단계 경보가 내렸다. | 1단계 사업은 끝났다.
يبلغ ارتفاعه 1850 م. | طوله 1200م. | يسكنها 1987 نسمة.
يزورها كل عام 2000 سائح. | يصلها كل عام 1500 طالب.
مارس الرياضة. | اشترى سيارة نيسان. | د. أحمد طبيب. | أ. علي معلم.
Mỗi năm 2000 khách đến. | Làng có 1850 người. | Thành có 1500 năm lịch sử.
Mỗi tháng 3 triệu đồng. | Việc kéo dài 6 tháng 2 ngày. | Mất 5 giờ.
Thứ ba, ông đi họp. | Thứ hai, ông ở nhà. | Ông là con thứ tư.
Setiap tahun 2000 turis datang. | Desa itu dihuni 1850 jiwa. | Terjadi pada 1500 kasus.
Kedua negara berdamai. | Pertama kali ia gagal. | Ketiga anaknya sehat.
Ia libur satu minggu. | Ia datang setiap Senin. | Ia pergi Jumat.
Am 3. Mai kam er. | 1. Er blieb.
3. bis 5. Mai ist zu. | 1. und 2. Klasse sind voll.
3. Okt. ist frei. | 1. Es regnet.
Pro Jahr 2000 Gäste sind viel. | Jedes Jahr 1500 Läufer sind wenig.
Der Zug hält auf Gleis 3 am Bahnhof. | Er steht mit der Nummer 7 am Start.
Il vit à 2 h de Paris. | Elle vit à 1h30 de Lyon. | 3h30 suffisent.
Confío en Julio. | Pienso en Abril. | Vive en Santo Domingo. | Llega el lunes.
Segundo o jornal, choveu. | Primeiro ministro caiu. | Terceiro colocado saiu.
En segundo lugar quedó Ana. | En primer lugar quedó Eva.
Secondo me è tardi. | Primo Levi scrisse. | Terzo mondo è un termine.
A segunda casa caiu. | A quarta parte ficou.
Добавьте 1500 г муки. | Возьмите 1000 г сахара. | Влейте до 300 г воды.
Окружающая среда страдает. | Он приехал в пятницу.""".splitlines()


def cue(sentence, kind):
    return pieces_and_cues([sentence])[2][0, kind, kinds.VALUE]


@pytest.mark.parametrize("text", IN_ORDER)
def test_each_language_has_its_years_dates_and_numbering(text):
    assert torch.equal(precedes(text.split(" | ")), torch.ones(3, 3, dtype=torch.bool).triu(1))


@pytest.mark.parametrize("text", NO_CUES)
def test_what_only_looks_like_a_cue_is_none(text):
    assert not precedes(text.split(" | ")).any()


def test_decomposed_letters_give_the_same_cues():
    sentences = " | ".join(IN_ORDER).split(" | ")
    decomposed = [unicodedata.normalize("NFD", each) for each in sentences]
    assert pieces_and_cues(decomposed)[2].tolist() == pieces_and_cues(sentences)[2].tolist()


def test_lists_within_a_list_are_not_compared_with_it():
    assert precedes(["一、材料", "（三）盐", "二、做法"]).nonzero().tolist() == [[0, 2]]


def test_a_sentence_has_the_same_cues_among_other_languages():
    sentences = ["", "In 1948 it rained.", *" | ".join(IN_ORDER[::4]).split(" | ")]
    random.Random(0).shuffle(sentences)
    alone = [pieces_and_cues([each])[2][0].tolist() for each in sentences]
    assert pieces_and_cues(sentences)[2].tolist() == alone


@pytest.mark.parametrize(("written", "year"), [("平成31年", 2019), ("عام 1445 هـ", 2023), ("سنة ٦٥٦ هـ", 1258)])
def test_years_of_other_calendars_are_converted(written, year):
    assert cue(written, kinds.YEAR) == kinds.YEAR_ZERO + year


MONTHS = "january february march april may june july august september october november december"
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"


@pytest.mark.parametrize("language", ["de", "fr", "es", "pt", "it", "ru", "id", "ar", "vi", "ja", "ko"])
def test_the_date_library_agrees_on_each_month_and_weekday(language):
    names = import_module(f"dateparser.data.date_translation_data.{language}").info
    date = "{}3日" if language == "ja" else "3 {} 1990"
    for number, month in enumerate(MONTHS.split()):
        assert {cue(date.format(name), kinds.MONTH) for name in names[month]} - {-1} == {number}, month
    day = "يوم {}" if language == "ar" else "{}: x"
    for number, weekday in enumerate(WEEKDAYS.split()):
        full = [name.title() for name in names[weekday] if len(name) > 3 or not name.isascii()]
        assert {cue(day.format(name), kinds.WEEKDAY) for name in full} - {-1} == {number}, weekday


def test_no_mixture_of_the_patterns_parts_breaks_them():
    parts = [
        *"一二两十〇零元年月日時点分第步、():/ 0179٣①년월시째",
        "平成",
        "下午",
        "tháng ",
        "TƯ",
        "năm ",
        " هـ",
        "à ",
        "h",
    ]
    rng = random.Random(0)
    found = cue_patterns.matched_cues(["".join(rng.choices(parts, k=rng.randint(1, 7))) for _ in range(5000)])
    assert len(found)
    assert (found[:, cue_patterns.VALUE] >= 0).all()
